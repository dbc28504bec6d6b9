#include "convert/write/dump/departures.h"

void departures_begin(struct listing *listing, const char *path, const char *format)
{
	struct json_object *header = fields_new();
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
	struct json_object *record = fields_new();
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
	struct json_object *totals = fields_new();
	field_number(totals, "departures", listing->count);
	listing_end(listing, totals);
}
