#include "convert/write/dump/dump.h"

#include "common/base/text.h"
#include "convert/io/zstd_reader.h"
#include "convert/read/jit/jitdump.h"
#include "convert/read/jit/journal.h"
#include "convert/read/perf/perf_format.h"

struct error *dump_kind_of(const char *path, const struct dump_kind **kind)
{
	static const struct dump_kind jitdump = {list_jitdump, check_jitdump},
				      journal = {list_journal, check_journal},
				      perf_map = {list_perf_map, check_perf_map};
	CLEANUP(file_close) struct file file;
	struct error *error = file_open(&file, path);
	if (!error && file_is_zstd(&file))
		error = file_unpack_zstd(&file);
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
