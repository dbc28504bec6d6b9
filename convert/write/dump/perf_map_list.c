/* Lists and checks a perf map. */
#include "common/base/range_map.h"
#include "convert/read/jit/perf_map.h"
#include "convert/write/dump/departures.h"
#include "convert/write/dump/dump.h"

static const char format_name[] = "perf map";

struct error *list_perf_map(const char *path, struct listing *listing, struct warnings *warnings)
{
	CLEANUP(perf_map_free) struct perf_map map;
	struct error *error = perf_map_read(&map, path);
	if (error)
		return error;
	listing_begin(listing, record_new(0, format_name), "records");
	vector_each (entry, &map.entries) {
		struct json_object *fields = record_new(entry->offset, "entry");
		field_address(fields, "address", entry->address);
		field_number(fields, "size", entry->size);
		field_text(fields, "name", entry->name);
		listing_add(listing, fields);
	}
	struct json_object *totals = fields_new();
	field_number(totals, "entries", map.entries.count);
	field_number(totals, "skipped", map.skipped.count);
	listing_end(listing, totals);
	perf_map_warn(&map, path, warnings);
	return NULL;
}

static void check_entry(struct listing *listing, const struct perf_map_entry *entry, struct range_map *seen)
{
	struct range range = {entry->address, range_end(entry->address, entry->size), seen};
	if (!entry->size)
		departure(listing, entry->offset, "can lose the name of the code around it",
		          "the entry has size 0");
	if (range_map_overlap(seen, range.start, range.end))
		departure(listing, entry->offset, "picks either name, whatever the time",
		          "the entry overlaps an earlier one");
	if (strchr(entry->name, '\n'))
		departure(listing, entry->offset, "cuts the name there, and may take the rest for an entry",
		          "the name holds a line end");
	if (entry->may_be_cut)
		departure(listing, entry->offset, "drops the name's last character",
		          "the last line has no line end");
	range_map_overlay(seen, range);
}

struct error *check_perf_map(const char *path, struct listing *listing)
{
	CLEANUP(perf_map_free) struct perf_map map;
	CLEANUP(range_map_free) struct range_map seen = {0};
	struct error *error = perf_map_read(&map, path);
	if (error)
		return error;
	departures_begin(listing, path, format_name);
	if (map.has_byte_order_mark)
		departure(listing, 0, "loses the first entry", "the file starts with a byte order mark");
	if (map.first_carriage_return)
		departure(listing, map.first_carriage_return, "keeps it in each name",
		          "lines end in a carriage return");
	vector_each (offset, &map.skipped)
		departure(listing, *offset, "skips it, or makes a false entry of it",
		          "the line does not have the form START SIZE NAME");
	vector_each (entry, &map.entries)
		check_entry(listing, entry, &seen);
	departures_end(listing);
	return NULL;
}
