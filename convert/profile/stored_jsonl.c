/* A line of JSON Lines, as docs/formats.md describes it. Fields may be missing, and unknown ones are ignored.
 *
 * Frames are nearly all of the text, and repeat. So they are cut out of the line, and json-c parses each
 * spelling of a frame once, and of each line only what is left. */
#include <json.h>

#include "common/base/text.h"
#include "convert/profile/frame_label.h"
#include "convert/profile/stored.h"

/* An object being read. After the first fault, the fields all read as missing. */
struct fields {
	struct stored *stored;
	struct json_object *object;
	struct error *error;
};

static struct fields parse_object(struct stored *stored, const char *text, size_t size)
{
	json_tokener_reset(stored->tokener);
	struct fields fields = {stored, json_tokener_parse_ex(stored->tokener, text, (int)size)};
	enum json_tokener_error fault = json_tokener_get_error(stored->tokener);
	if (fault != json_tokener_success && fault != json_tokener_continue)
		fields.error =
			text_file_fault(&stored->file, "it is not JSON: %s", json_tokener_error_desc(fault));
	else if (!json_object_is_type(fields.object, json_type_object) ||
	         json_tokener_get_parse_end(stored->tokener) != size)
		fields.error =
			error_with_remedy(text_file_fault(&stored->file, "it is not one whole JSON object"),
		                          "each sample must have a line of its own, as `jq -c` prints it");
	return fields;
}

static void fields_free(struct fields *fields)
{
	json_object_put(fields->object);
}

/* NULL if the field is missing or null. */
static struct json_object *field(struct fields *fields, const char *key, enum json_type type)
{
	struct json_object *value = fields->error ? NULL : json_object_object_get(fields->object, key);
	if (!value || json_object_is_type(value, type) ||
	    (type == json_type_int && json_object_is_type(value, json_type_double)))
		return value;
	fields->error =
		text_file_fault(&fields->stored->file, "the field \"%s\" is of type %s, not %s", key,
	                        json_type_to_name(json_object_get_type(value)), json_type_to_name(type));
	return NULL;
}

static int64_t number(struct fields *fields, const char *key, int64_t otherwise)
{
	struct json_object *value = field(fields, key, json_type_int);
	return value ? json_object_get_int64(value) : otherwise;
}

static bool flag(struct fields *fields, const char *key)
{
	return json_object_get_boolean(field(fields, key, json_type_boolean));
}

static const char *text(struct fields *fields, const char *key)
{
	return json_object_get_string(field(fields, key, json_type_string)) ?: "";
}

static uint32_t string(struct fields *fields, const char *key)
{
	return intern_string(&fields->stored->table.strings, text(fields, key));
}

static unsigned choice(const char *name, const char *const *names, unsigned count, unsigned otherwise)
{
	for (unsigned i = 0; i < count; i++)
		if (text_equal(name, names[i]))
			return i;
	return otherwise;
}

static struct error *parse_frame(struct stored *stored, struct intern_key spelling,
                                 struct sample_frame *result)
{
	CLEANUP(fields_free) struct fields fields = parse_object(stored, spelling.bytes, spelling.size);
	const char *runtime = text(&fields, "runtime");
	struct frame frame = {
		.name = text_equal(text(&fields, "name"), UNKNOWN_LABEL) ? 0 : string(&fields, "name"),
		.signature = string(&fields, "signature"),
		.file = string(&fields, "file"),
		.module = string(&fields, "module"),
		.tier = string(&fields, "tier"),
		.type = string(&fields, "type"),
		.origin = string(&fields, "origin"),
		.main_package = string(&fields, "main_package"),
		.line = number(&fields, "line", 0),
		.column = number(&fields, "column", 0),
		.start_line = number(&fields, "start_line", 0),
		.bytecode_plus_one = (uint32_t)number(&fields, "bytecode", -1) + 1,
		.runtime = *runtime ? runtime_find(runtime) : RUNTIME_NATIVE,
		.kind = choice(text(&fields, "kind"), frame_kind_names, KIND_COUNT, KIND_UNKNOWN),
		.is_library = flag(&fields, "library"),
		.is_async = flag(&fields, "async"),
		.is_main = flag(&fields, "main"),
		.approximate = flag(&fields, "approximate"),
	};
	frame.is_jit = runtime_is_managed(frame.runtime) && !runtime_runs_on_side_stack(frame.runtime) &&
	               !frame.module;
	result->address = strtoull(text(&fields, "address"), NULL, 16);
	result->id = intern(&stored->table.frames, &frame, sizeof(frame));
	return fields.error;
}

static char *skip_blanks(char *at)
{
	return at + strspn(at, " \t");
}

/* Passes a string, an object or an array, without judging it. NULL if it does not end. */
static char *skip_value(char *at)
{
	size_t depth = 0;
	bool in_string = false;
	for (; *at; at++) {
		if (*at == '"')
			in_string = !in_string;
		else if (in_string)
			at += *at == '\\' && at[1];
		else
			depth += (*at == '{' || *at == '[') - (*at == '}' || *at == ']');
		if (!in_string && !depth)
			return at + 1;
	}
	return NULL;
}

/* What follows the opening bracket of the line's own "frames"; NULL if there is none. */
static char *find_frames(char *line)
{
	for (char *at = line + 1; at && (at = strpbrk(at, "\"{[")); at = skip_value(at)) {
		char *colon = (char *)text_after(at, "\"frames\"");
		if (colon && *(colon = skip_blanks(colon)) == ':' && *skip_blanks(colon + 1) == '[')
			return skip_blanks(colon + 1) + 1;
	}
	return NULL;
}

/* Moves the frames from the line to the sample. */
static struct error *take_frames(struct stored *stored, char *first)
{
	char *at = skip_blanks(first);
	for (char *end; *at == '{' && (end = skip_value(at));) {
		uint32_t spelling = intern(&stored->spellings, at, end - at);
		struct sample_frame *known = vector_slot(&stored->by_spelling, spelling);
		struct error *error =
			known->id ? NULL
				  : parse_frame(stored, intern_key(&stored->spellings, spelling), known);
		if (error)
			return error;
		vector_push(&stored->sample.frames, *known);
		at = skip_blanks(end);
		if (*at != ',')
			break;
		at = skip_blanks(at + 1);
	}
	if (*at != ']')
		return text_file_fault(&stored->file, "its \"frames\" are not a whole list of objects");
	memmove(first, at, strlen(at) + 1);
	return NULL;
}

static void take_labels(struct stored *stored, struct json_object *sample)
{
	struct json_object *labels = json_object_object_get(sample, "labels");
	struct intern_table *strings = &stored->table.strings;
	if (!json_object_is_type(labels, json_type_object))
		return;
	json_object_object_foreach (labels, key, value)
		vector_push(
			&stored->sample.labels,
			(struct sample_label){intern_string(strings, key),
		                              intern_string(strings, json_object_get_string(value) ?: "")});
}

static void take_wait_or_allocation(struct fields *fields, struct sample *sample)
{
	sample->wait = choice(text(fields, "wait"), wait_kind_names, WAIT_KIND_COUNT, WAIT_OTHER);
	sample->type = string(fields, "type");
	sample->objects = json_object_get_double(field(fields, "objects", json_type_int));
	if (!(sample->objects >= 0 && sample->objects < (double)INT64_MAX))
		fields->error = text_file_fault(&fields->stored->file,
		                                "its count of objects is negative, or over 2^63");
}

static void take_run(struct fields *fields, struct run_facts *run, uint64_t time)
{
	uint64_t unix_time = number(fields, "unix_time", 0);
	run->wall_clock_offset = time && unix_time ? (int64_t)(unix_time - time) : 0;
	run->extent = choice(text(fields, "run"), run_extent_names, RUN_EXTENT_COUNT, RUN_UNKNOWN);
}

struct error *parse_json_line(struct stored *stored, char *line)
{
	struct sample *sample = &stored->sample;
	char *frames = *line == '{' ? find_frames(line) : NULL;
	struct error *error = frames ? take_frames(stored, frames) : NULL;
	if (error)
		return error;
	CLEANUP(fields_free) struct fields fields = parse_object(stored, line, strlen(line));
	if (!frames && !fields.error)
		return text_file_fault(&stored->file,
		                       "it has no list of \"frames\", so it is not of `convert -f jsonl`");
	sample->pid = (int32_t)number(&fields, "pid", -1);
	sample->tid = (int32_t)number(&fields, "tid", -1);
	sample->thread = string(&fields, "thread");
	sample->event = string(&fields, "event");
	events_add(&stored->events, sample->event, event_kind_by_name(text(&fields, "event")));
	take_labels(stored, fields.object);
	take_wait_or_allocation(&fields, sample);
	sample->time = number(&fields, "time", 0);
	take_run(&fields, &stored->run, sample->time);
	sample->weight = number(&fields, "weight", 0);
	sample->end = choice(text(&fields, "end"), walk_end_names, END_COUNT, END_CALLCHAIN);
	sample->count = 1;
	if (!fields.error && (sample->weight > INT64_MAX || (stored->weight += sample->weight) > INT64_MAX))
		return text_file_fault(&stored->file,
		                       "its weight is negative, or the weights add up to over 2^63");
	return fields.error;
}
