#include "convert/write/dump/dump.h"

#include "common/base/text.h"
#include "convert/read/jitdump.h"
#include "convert/read/journal.h"
#include "convert/read/perf_format.h"

struct error *dump_kind_of(const char *path, const struct dump_kind **kind)
{
	static const struct dump_kind jitdump = {list_jitdump, check_jitdump},
				      journal = {list_journal, check_journal},
				      perf_map = {list_perf_map, check_perf_map};
	CLEANUP(file_close) struct file file;
	struct error *error = file_open(&file, path);
	if (error)
		return error;
	uint64_t start = 0;
	file_read_at(&file, 0, &start, MIN(file.size, sizeof(start)));
	if (start == PERF_MAGIC)
		return error_with_remedy(error_new(path, "this is a perf.data file"),
		                         "`jitstack convert` reads those");
	if (!file.size)
		return error_new(path, "the file is empty");
	if (framed_file_has_magic(&file, &journal_format))
		*kind = &journal;
	else if (framed_file_has_magic(&file, &jitdump_format) || text_ends_with(path, ".dump"))
		*kind = &jitdump;
	else
		*kind = text_ends_with(path, ".journal") ? &journal : &perf_map;
	return NULL;
}

struct json_object *framed_header(const struct framed_file *framed, const struct framed_format *format)
{
	struct json_object *header = record_new(0, format->name);
	field_number(header, "version", framed->version);
	field_number(header, "size", framed->header_size);
	field_number(header, "pid", framed->pid);
	field_number(header, "time", framed->time);
	return header;
}

void departures_begin(struct listing *listing, const char *path, const char *format)
{
	struct json_object *header = json_object_new_object();
	field_text(header, "file", path);
	field_text(header, "format", format);
	listing_begin(listing, header, "departures");
}

void departure(struct listing *listing, uint64_t offset, const char *effect, const char *problem, ...)
{
	va_list arguments;
	va_start(arguments, problem);
	AUTO_FREE char *text = xvformat(problem, arguments);
	va_end(arguments);
	struct json_object *record = json_object_new_object();
	field_number(record, "offset", offset);
	field_text(record, "problem", text);
	if (effect)
		field_text(record, "perf", effect);
	listing_add(listing, record);
}

void departures_add_tail(struct listing *listing, struct record_scan *scan, const char *effect)
{
	struct error *error = record_scan_finish(scan);
	if (error)
		departure(listing, error->offset, effect, "%s", error->cause);
	error_free(error);
}

void departures_end(struct listing *listing)
{
	struct json_object *totals = json_object_new_object();
	field_number(totals, "departures", listing->count);
	listing_end(listing, totals);
}
