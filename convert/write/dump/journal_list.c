/* Lists a journal's records, and checks that each can be decoded. */
#include "convert/read/jit/journal.h"
#include "convert/read/jit/journal_end.h"
#include "convert/read/source/script.h"
#include "convert/write/dump/departures.h"
#include "convert/write/dump/dump.h"

static bool describe_method(struct record *record, struct json_object *fields)
{
	struct method *method = journal_parse_method(record);
	if (!method)
		return false;
	field_address(fields, "id", method->id);
	field_address(fields, "handle", method->handle);
	field_text(fields, "name", method->name);
	field_text(fields, "signature", method->signature);
	field_text(fields, "file", method->file);
	vector_each (row, &method->rows) {
		struct json_object *entry = field_row(fields, "rows");
		field_number(entry, "position", row->position);
		field_number(entry, "line", row->line);
	}
	method_free(method);
	return true;
}

static bool describe_code(struct record *record, struct json_object *fields)
{
	struct code_facts *facts = journal_parse_code(record);
	if (!facts)
		return false;
	field_number(fields, "index", facts->index);
	field_number(fields, "role", facts->role);
	field_text(fields, "tier", facts->tier);
	field_address(fields, "method", facts->method_id);
	field_signed(fields, "frame_size", facts->frame_size);
	field_signed(fields, "frame_complete", facts->frame_complete);
	vector_each (scope, &facts->scopes) {
		struct json_object *entry = field_row(fields, "scopes");
		field_number(entry, "caller", scope->caller);
		field_address(entry, "method", scope->method_id);
		field_signed(entry, "position", scope->position);
		field_number(entry, "line", scope->line);
	}
	vector_each (range, &facts->ends) {
		struct json_object *entry = field_row(fields, "ranges");
		field_number(entry, "end", range->end);
		field_number(entry, "scope", range->scope);
	}
	code_facts_free(facts);
	return true;
}

static bool describe_script(struct record *record, struct json_object *fields)
{
	struct script *script = script_parse(record);
	if (!script)
		return false;
	field_address(fields, "first_id", cursor_u64(&record->body));
	field_text(fields, "name", script->name);
	field_address(fields, "fingerprint", script->facts.fingerprint);
	field_number(fields, "text_size", strlen(script->text));
	script_free(script);
	return true;
}

static bool describe_unload(struct record *record, struct json_object *fields)
{
	field_address(fields, "address", cursor_u64(&record->body));
	if (cursor_left(&record->body))
		field_number(fields, "size", cursor_u64(&record->body));
	return !record->body.failed;
}

static bool describe_handle_move(struct record *record, struct json_object *fields)
{
	field_address(fields, "from", cursor_u64(&record->body));
	field_address(fields, "handle", cursor_u64(&record->body));
	return !record->body.failed;
}

static bool describe_facts(struct record *record, struct json_object *fields)
{
	while (cursor_left(&record->body)) {
		struct json_object *entry = field_row(fields, "facts");
		field_text(entry, "name", cursor_string(&record->body));
		field_address(entry, "value", cursor_uleb(&record->body));
	}
	return !record->body.failed;
}

static bool describe_regions(struct record *record, struct json_object *fields)
{
	while (cursor_left(&record->body)) {
		struct json_object *entry = field_row(fields, "regions");
		field_address(entry, "address", cursor_uleb(&record->body));
		field_number(entry, "size", cursor_uleb(&record->body));
		field_text(entry, "name", cursor_string(&record->body));
	}
	return !record->body.failed;
}

static struct json_object *add_frame_row(struct json_object *fields, const struct journalled_frame *frame)
{
	struct json_object *entry = field_row(fields, "frames");
	field_address(entry, "method", frame->method_id);
	field_number(entry, "line", frame->line);
	field_number(entry, "flags", frame->flags);
	return entry;
}

static bool describe_stack(struct record *record, struct json_object *fields)
{
	struct journalled_stack stack;
	if (!journal_parse_stack(record, &stack))
		return false;
	field_number(fields, "tid", stack.tid);
	field_address(fields, "pc", stack.pc);
	field_address(fields, "sp", stack.sp);
	field_number(fields, "flags", stack.flags);
	if (record->kind == JOURNAL_SHARED_STACK)
		field_address(fields, "leaf", stack.leaf);
	for (struct journalled_frame frame;
	     cursor_left(&stack.frames) && journalled_stack_next(&stack, &frame);)
		add_frame_row(fields, &frame);
	return !stack.frames.failed;
}

static bool describe_stack_frames(struct record *record, struct json_object *fields)
{
	struct shared_frame_list list = journal_parse_shared_frames(record);
	field_address(fields, "caller", list.current.id);
	while (shared_frame_list_next(&list))
		field_address(add_frame_row(fields, &list.current.frame), "id", list.current.id);
	return !list.rest.failed;
}

static bool describe_stack_base(struct record *record, struct json_object *fields)
{
	struct journalled_base base;
	if (!journal_parse_stack_base(record, &base))
		return false;
	field_address(fields, "address", base.address);
	field_number(fields, "size", cursor_left(&base.bytes));
	return true;
}

static bool describe_thread_name(struct record *record, struct json_object *fields)
{
	field_number(fields, "tid", cursor_u32(&record->body));
	field_text(fields, "name", cursor_string(&record->body));
	return !record->body.failed;
}

static bool describe_tracking(struct record *record, struct json_object *fields)
{
	field_address(fields, "id", cursor_u64(&record->body));
	field_number(fields, "value", cursor_u8(&record->body));
	return !record->body.failed;
}

static bool describe_object_type(struct record *record, struct json_object *fields)
{
	field_address(fields, "id", cursor_u64(&record->body));
	field_text(fields, "name", cursor_string(&record->body));
	return !record->body.failed;
}

static bool describe_origin(struct record *record, struct json_object *fields)
{
	field_number(fields, "origin", cursor_uleb(&record->body));
	field_text(fields, record->kind == JOURNAL_ORIGIN ? "name" : "package", cursor_string(&record->body));
	return !record->body.failed;
}

static bool describe_labels(struct record *record, struct json_object *fields)
{
	field_number(fields, "set", cursor_uleb(&record->body));
	while (cursor_left(&record->body)) {
		struct json_object *entry = field_row(fields, "labels");
		field_text(entry, "key", cursor_string(&record->body));
		field_text(entry, "value", cursor_string(&record->body));
	}
	return !record->body.failed;
}

static bool describe_label_switch(struct record *record, struct json_object *fields)
{
	field_number(fields, "tid", cursor_u32(&record->body));
	field_number(fields, "set", cursor_uleb(&record->body));
	return !record->body.failed;
}

static bool describe_sample_labels(struct record *record, struct json_object *fields)
{
	field_number(fields, "tid", cursor_u32(&record->body));
	field_address(fields, "pc", cursor_u64(&record->body));
	field_number(fields, "set", cursor_uleb(&record->body));
	field_text(fields, "name", cursor_string(&record->body));
	return !record->body.failed;
}

static bool describe_end(struct record *record, struct json_object *fields)
{
	struct journal_end end;
	if (!journal_parse_end(record, &end))
		return false;
	field_number(fields, "end_time", end.time);
	field_number(fields, "cause", end.cause);
	field_number(fields, "error", end.error);
	return true;
}

static const struct kind {
	const char *name;
	bool (*describe)(struct record *record, struct json_object *fields);
} kinds[] = {
	{"unknown"},
	[JOURNAL_METHOD] = {"method", describe_method},
	[JOURNAL_CODE] = {"code", describe_code},
	[JOURNAL_UNLOAD] = {"unload", describe_unload},
	[JOURNAL_FACTS] = {"facts", describe_facts},
	[JOURNAL_REGIONS] = {"regions", describe_regions},
	[JOURNAL_HANDLE_MOVE] = {"handle_move", describe_handle_move},
	[JOURNAL_SCRIPT] = {"script", describe_script},
	[JOURNAL_STACK] = {"stack", describe_stack},
	[JOURNAL_END] = {"end", describe_end},
	[JOURNAL_SHARED_STACK] = {"shared_stack", describe_stack},
	[JOURNAL_STACK_FRAMES] = {"stack_frames", describe_stack_frames},
	[JOURNAL_STACK_BASE] = {"stack_base", describe_stack_base},
	[JOURNAL_THREAD_NAME] = {"thread_name", describe_thread_name},
	[JOURNAL_OBJECT_FATE] = {"object_fate", describe_tracking},
	[JOURNAL_OBJECT_IS_MERGED] = {"object_is_merged", describe_tracking},
	[JOURNAL_THINNING] = {"thinning", describe_tracking},
	[JOURNAL_OBJECT_TYPE] = {"object_type", describe_object_type},
	[JOURNAL_LABELS] = {"labels", describe_labels},
	[JOURNAL_LABEL_SWITCH] = {"label_switch", describe_label_switch},
	[JOURNAL_SAMPLE_LABELS] = {"sample_labels", describe_sample_labels},
	[JOURNAL_ORIGIN] = {"origin", describe_origin},
	[JOURNAL_MAIN_CLASS] = {"main_class", describe_origin},
};

static struct json_object *describe(struct record *record, bool *well_formed)
{
	const struct kind *kind =
		&kinds[record->kind < ARRAY_SIZE(kinds) && kinds[record->kind].name ? record->kind : 0];
	struct json_object *fields = record_new(record->offset, kind->name);
	field_number(fields, "time", record->time);
	*well_formed = !kind->describe || kind->describe(record, fields);
	if (!*well_formed)
		field_text(fields, "problem", "malformed");
	return fields;
}

struct error *list_journal(const char *path, struct listing *listing, struct warnings *warnings)
{
	CLEANUP(journal_close) struct journal journal;
	struct error *error = journal_open(&journal, path);
	if (error)
		return error;
	struct json_object *header = framed_header(&journal.framed, &journal_format), *totals = fields_new();
	field_number(header, "runtime", journal.framed.subject);
	listing_begin(listing, header, "records");
	struct record_scan scan = record_scan_start(&journal.framed);
	bool well_formed;
	for (struct record record; record_scan_next(&scan, &record);)
		listing_add(listing, describe(&record, &well_formed));
	warnings_add_error(warnings, record_scan_finish(&scan));
	field_number(totals, "records", listing->count);
	listing_end(listing, totals);
	return NULL;
}

struct error *check_journal(const char *path, struct listing *listing)
{
	CLEANUP(journal_close) struct journal journal;
	struct error *error = journal_open(&journal, path);
	if (error)
		return error;
	departures_begin(listing, path, journal_format.name);
	struct record_scan scan = record_scan_start(&journal.framed);
	bool well_formed;
	for (struct record record; record_scan_next(&scan, &record);) {
		json_object_put(describe(&record, &well_formed));
		if (!well_formed)
			departure(listing, record.offset, NULL, "the record is malformed");
	}
	departures_add_tail(listing, &scan, NULL);
	departures_end(listing);
	return NULL;
}
