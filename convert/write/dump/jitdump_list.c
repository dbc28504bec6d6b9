/* Lists a jitdump's records as they are stored, with no producer's fault corrected. */
#include "convert/read/jit/jitdump.h"
#include "convert/write/dump/dump.h"

/* Code is no larger, so this finds V8's rows without knowing the size of their code. */
enum { LARGEST_V8_CODE = 1 << 24 };

static bool describe_load(const struct jitdump *dump, const struct record *record, struct json_object *fields)
{
	struct jitdump_load load;
	if (!jitdump_parse_load(record, &load))
		return false;
	AUTO_FREE char *name = xmemdup(load.name, load.name_length);
	field_number(fields, "pid", load.pid);
	field_number(fields, "tid", load.tid);
	field_number(fields, "index", load.index);
	field_address(fields, "address", load.address);
	field_number(fields, "size", load.size);
	field_text(fields, "name", name);
	return true;
}

static bool describe_move(const struct jitdump *dump, const struct record *record, struct json_object *fields)
{
	struct jitdump_move move;
	if (!jitdump_parse_move(record, &move))
		return false;
	field_number(fields, "index", move.index);
	field_address(fields, "from", move.old_address);
	field_address(fields, "address", move.address);
	field_number(fields, "size", move.size);
	return true;
}

static bool describe_rows(const struct jitdump *dump, const struct record *record, struct json_object *fields)
{
	struct jitdump_rows rows;
	if (!jitdump_parse_rows(record, &rows))
		return false;
	field_address(fields, "address", rows.address);
	jitdump_rows_expect(&rows, dump, LARGEST_V8_CODE);
	for (const struct jitdump_row *row; (row = jitdump_rows_next(&rows));) {
		struct json_object *entry = field_row(fields, "rows");
		field_address(entry, "address", row->address);
		field_text(entry, "file", row->file);
		field_number(entry, "line", row->line);
		field_number(entry, "discriminator", row->discriminator);
	}
	return true;
}

static bool describe_unwinding(const struct jitdump *dump, const struct record *record,
                               struct json_object *fields)
{
	struct jitdump_unwinding unwinding;
	if (!jitdump_parse_unwinding(record, &unwinding))
		return false;
	field_number(fields, "size", unwinding.size);
	field_number(fields, "header_size", unwinding.header_size);
	field_number(fields, "mapped_size", unwinding.mapped_size);
	return true;
}

static const struct kind {
	const char *name, *plural;
	bool (*describe)(const struct jitdump *dump, const struct record *record, struct json_object *fields);
} kinds[] = {
	[JITDUMP_LOAD] = {"load", "loads", describe_load},
	[JITDUMP_MOVE] = {"move", "moves", describe_move},
	[JITDUMP_DEBUG_INFO] = {"debug_info", "line_tables", describe_rows},
	[JITDUMP_CLOSE] = {"close", "closes"},
	[JITDUMP_UNWINDING_INFO] = {"unwinding_info", "unwinding_records", describe_unwinding},
	{"unknown", "unknown"},
};

struct error *list_jitdump(const char *path, struct listing *listing, struct warnings *warnings)
{
	CLEANUP(jitdump_close) struct jitdump dump;
	struct error *error = jitdump_open(&dump, path);
	if (error)
		return error;
	struct json_object *header = framed_header(&dump.framed, &jitdump_format), *totals = fields_new();
	field_number(header, "machine", dump.framed.subject);
	field_address(header, "flags", dump.flags);
	listing_begin(listing, header, "records");

	size_t counts[ARRAY_SIZE(kinds)] = {0};
	struct record_scan scan = record_scan_start(&dump.framed);
	for (struct record record; record_scan_next(&scan, &record);) {
		const struct kind *kind = &kinds[MIN(record.kind, ARRAY_SIZE(kinds) - 1)];
		struct json_object *fields = record_new(record.offset, kind->name);
		field_number(fields, "time", record.time);
		if (kind->describe && !kind->describe(&dump, &record, fields))
			field_text(fields, "problem", "malformed");
		listing_add(listing, fields);
		counts[kind - kinds]++;
	}
	warnings_add_error(warnings, record_scan_finish(&scan));
	for (size_t i = 0; i < ARRAY_SIZE(kinds); i++)
		field_number(totals, kinds[i].plural, counts[i]);
	listing_end(listing, totals);
	return NULL;
}
