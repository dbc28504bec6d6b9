/* A location is a physical frame with its inlined functions. The profile is symbolized already, so locations
 * have no addresses, which keeps the stacks that differ only in those together. */
#include "convert/write/pprof.h"

#include <math.h>

#include "convert/write/protobuf.h"
#include "convert/write/rendered.h"

/* The numbers of the fields. */
enum {
	PROFILE_SAMPLE_TYPE = 1,
	PROFILE_SAMPLE,
	PROFILE_MAPPING,
	PROFILE_LOCATION,
	PROFILE_FUNCTION,
	PROFILE_STRING,
	PROFILE_TIME = 9,
	PROFILE_DURATION,
	PROFILE_PERIOD_TYPE,
	PROFILE_PERIOD,
	PROFILE_DEFAULT_TYPE = 14
};
enum { VALUE_TYPE = 1, VALUE_UNIT };
enum { SAMPLE_LOCATIONS = 1, SAMPLE_VALUES, SAMPLE_LABEL };
enum { LABEL_KEY = 1, LABEL_TEXT, LABEL_NUMBER };
enum {
	MAPPING_ID = 1,
	MAPPING_FILE = 5,
	MAPPING_BUILD_ID,
	MAPPING_HAS_FUNCTIONS,
	MAPPING_HAS_FILES,
	MAPPING_HAS_LINES,
	MAPPING_HAS_INLINES
};
enum { LOCATION_ID = 1, LOCATION_MAPPING, LOCATION_LINE = 4 };
enum { LINE_FUNCTION = 1, LINE_NUMBER, LINE_COLUMN };
enum { FUNCTION_ID = 1, FUNCTION_NAME, FUNCTION_SYSTEM_NAME, FUNCTION_FILE, FUNCTION_START_LINE };

/* Each sample has a value in each column, which is 0 in those of other events. */
struct value_column {
	uint32_t event;
	bool is_weight; /* or else the count of samples, or of the objects that they stand for */
};

/* Pyroscope refuses a "-". */
const struct pprof_names pprof_names[EVENT_KIND_COUNT] = {
	[EVENT_OFF_CPU] = {"off_cpu_samples", "off_cpu"},
	[EVENT_ALLOC] = {"alloc_objects", "alloc_space"},
	[EVENT_LIVE] = {"inuse_objects", "inuse_space"},
};

struct pprof {
	struct profile *profile;
	struct buffer *out, message, part, ids;
	struct int_map mappings, functions; /* to their ids */
	struct int_map details;             /* of each mapping: a bit for each MAPPING_HAS field that holds */
	struct intern_table locations;      /* runs of sites */
	VECTOR(uint32_t) location_of_site;  /* for a run of one */
	VECTOR(struct value_column) columns;
	struct rendered stacks, labels;
};

static uint32_t string(struct pprof *pprof, const char *text)
{
	return intern_string(&pprof->profile->strings, text);
}

static uint32_t build_id_string(struct pprof *pprof, const struct build_id *id)
{
	char digits[2 * BUILD_ID_MOST_BYTES + 1] = "";
	for (size_t i = 0; i < id->size; i++)
		snprintf(digits + 2 * i, sizeof(digits) - 2 * i, "%02x", id->bytes[i]);
	return string(pprof, digits);
}

/* Generated code has a mapping for each runtime. */
static uint64_t mapping_key(const struct function *function)
{
	return (uint64_t)function->module << 32 | function->runtime;
}

/* Every location has a function, if only one that is named after its file. That also keeps pprof from
 * looking for symbols by addresses that are not there. */
static void note_details(struct pprof *pprof)
{
	vector_each (site, &pprof->profile->sites) {
		uint64_t key = mapping_key(&pprof->profile->functions.items[site->function]);
		unsigned details = 1U << MAPPING_HAS_FUNCTIONS | (site->file != 0) << MAPPING_HAS_FILES |
		                   (site->line != 0) << MAPPING_HAS_LINES |
		                   (site->kind == KIND_INLINED) << MAPPING_HAS_INLINES;
		int_map_set(&pprof->details, key, int_map_get(&pprof->details, key) | details);
	}
}

static uint32_t find_mapping(struct pprof *pprof, const struct function *function)
{
	uint64_t key = mapping_key(function);
	uint32_t id = int_map_get(&pprof->mappings, key);
	if (id || !key)
		return id;
	int_map_set(&pprof->mappings, key, id = pprof->mappings.count + 1);
	struct native_file file = *vector_slot(&pprof->profile->native_files, function->module);
	AUTO_FREE char *runtime = xformat("[%s]", runtime_name(function->runtime));
	protobuf_number(&pprof->message, MAPPING_ID, id);
	protobuf_number(&pprof->message, MAPPING_FILE, file.path ?: function->module ?: string(pprof, runtime));
	protobuf_number(&pprof->message, MAPPING_BUILD_ID, build_id_string(pprof, &file.build_id));
	for (unsigned field = MAPPING_HAS_FUNCTIONS; field <= MAPPING_HAS_INLINES; field++)
		protobuf_number(&pprof->message, field, int_map_get(&pprof->details, key) >> field & 1);
	protobuf_message(pprof->out, PROFILE_MAPPING, &pprof->message);
	return id;
}

/* A line has no file of its own, so a function comes once for each of its files. Given a system name that
 * equals the name, pprof would strip what looks like C++ parameters, and "<main>" with them. */
static uint32_t find_function(struct pprof *pprof, const struct site *site)
{
	uint64_t key = (uint64_t)site->function << 32 | site->file;
	uint32_t id = int_map_get(&pprof->functions, key);
	if (id)
		return id;
	int_map_set(&pprof->functions, key, id = pprof->functions.count + 1);
	const struct function *function = &pprof->profile->functions.items[site->function];
	AUTO_FREE char *whole = function_whole_name(pprof->profile, function);
	protobuf_number(&pprof->part, FUNCTION_ID, id);
	protobuf_number(&pprof->part, FUNCTION_NAME, function->label);
	protobuf_number(&pprof->part, FUNCTION_SYSTEM_NAME, function->signature ? string(pprof, whole) : 0);
	protobuf_number(&pprof->part, FUNCTION_FILE, site->file);
	protobuf_number(&pprof->part, FUNCTION_START_LINE, function->start_line);
	protobuf_message(pprof->out, PROFILE_FUNCTION, &pprof->part);
	return id;
}

static uint32_t find_location(struct pprof *pprof, const uint32_t *sites, size_t count)
{
	uint32_t known = intern_count(&pprof->locations),
		 id = intern(&pprof->locations, sites, count * sizeof(*sites));
	if (id <= known)
		return id;
	uint32_t mapping = find_mapping(pprof, profile_function_at(pprof->profile, *sites));
	protobuf_number(&pprof->message, LOCATION_ID, id);
	protobuf_number(&pprof->message, LOCATION_MAPPING, mapping);
	while (count--) {
		const struct site *site = &pprof->profile->sites.items[sites[count]];
		uint32_t function = find_function(pprof, site);
		protobuf_number(&pprof->part, LINE_FUNCTION, function);
		protobuf_number(&pprof->part, LINE_NUMBER, site->line);
		protobuf_number(&pprof->part, LINE_COLUMN, site->column);
		protobuf_message(&pprof->message, LOCATION_LINE, &pprof->part);
	}
	protobuf_message(pprof->out, PROFILE_LOCATION, &pprof->message);
	return id;
}

/* The first mapping must be the program's: a file that is no library, and not one such as "[vdso]". */
static void put_first_mapping(struct pprof *pprof)
{
	vector_each (function, &pprof->profile->functions) {
		const char *module = profile_text(pprof->profile, function->module);
		if (function->runtime == RUNTIME_NATIVE && *module && *module != '[' &&
		    !strstr(module, ".so")) {
			find_mapping(pprof, function);
			return;
		}
	}
}

/* From the leaf. */
static void render_locations(struct buffer *out, const struct writing *writing, uint32_t index)
{
	struct pprof *pprof = writing->state;
	struct stack stack = profile_stack(pprof->profile, index);
	for (size_t end = stack.depth, start; end; end = start) {
		for (start = end - 1;
		     start && pprof->profile->sites.items[stack.sites[start]].kind == KIND_INLINED;)
			start--;
		uint32_t none = 0,
			 *known = end - start > 1 ? &none
		                                  : vector_slot(&pprof->location_of_site, stack.sites[start]);
		*known = *known ?: find_location(pprof, stack.sites + start, end - start);
		buffer_put_uleb(&pprof->ids, *known);
	}
	protobuf_message(out, SAMPLE_LOCATIONS, &pprof->ids);
}

static void put_label(struct buffer *out, struct pprof *pprof, const char *key, unsigned field, int64_t value)
{
	if (value <= 0)
		return;
	protobuf_number(&pprof->part, LABEL_KEY, string(pprof, key));
	protobuf_number(&pprof->part, field, value);
	protobuf_message(out, SAMPLE_LABEL, &pprof->part);
}

static void render_labels(struct buffer *out, const struct writing *writing, uint32_t index)
{
	const struct track *track = &writing->profile->tracks.items[index];
	put_label(out, writing->state, "thread", LABEL_TEXT, track->name);
	put_label(out, writing->state, "event", LABEL_TEXT, track->event);
	put_label(out, writing->state, "pid", LABEL_NUMBER, track->pid);
	put_label(out, writing->state, "tid", LABEL_NUMBER, track->tid);
}

static struct event event_of(const struct pprof *pprof, uint32_t name)
{
	return profile_event(pprof->profile, name);
}

/* In a heap profile of Go's, the label "bytes" is the size of one object. */
static void put_entry_labels(struct buffer *out, struct pprof *pprof, const struct entry *entry)
{
	struct label_set labels = profile_labels(pprof->profile, entry);
	vector_each (label, &labels) {
		AUTO_FREE char *key = xstrdup(profile_text(pprof->profile, label->key));
		put_label(out, pprof, key, LABEL_TEXT, *key ? label->value : 0);
	}
	put_label(out, pprof, "wait", LABEL_TEXT, string(pprof, wait_kind_names[entry->wait]));
	put_label(out, pprof, "type", LABEL_TEXT, entry->type);
	if (entry->sum.objects >= 1)
		put_label(out, pprof, "bytes", LABEL_NUMBER,
		          llround((double)entry->sum.weight / entry->sum.objects));
}

static uint64_t value_of(const struct pprof *pprof, const struct entry *entry,
                         const struct value_column *column)
{
	if (column->event != pprof->profile->tracks.items[entry->track].event)
		return 0;
	if (column->is_weight)
		return entry->sum.weight;
	return event_of(pprof, column->event).unit == UNIT_BYTES ? (uint64_t)llround(entry->sum.objects)
	                                                         : entry->sum.samples;
}

/* Messages of different fields may come in any order, so what a sample is the first to use goes before it. */
static void write_sample(struct writing *writing, const struct entry *entry)
{
	struct pprof *pprof = writing->state;
	put_rendered(writing, &pprof->stacks, entry->stack, render_locations);
	put_rendered(writing, &pprof->labels, entry->track, render_labels);
	put_entry_labels(&writing->text, pprof, entry);
	vector_each (column, &pprof->columns)
		buffer_put_uleb(&pprof->part, value_of(pprof, entry, column));
	protobuf_message(&writing->text, SAMPLE_VALUES, &pprof->part);
	protobuf_message(pprof->out, PROFILE_SAMPLE, &writing->text);
}

static void put_value_type(struct pprof *pprof, unsigned field, uint32_t type, const char *unit)
{
	protobuf_number(&pprof->message, VALUE_TYPE, type);
	protobuf_number(&pprof->message, VALUE_UNIT, string(pprof, unit));
	protobuf_message(pprof->out, field, &pprof->message);
}

/* Those of the first event are "samples" and, for a clock, "cpu". */
static uint32_t column_name(struct pprof *pprof, const struct value_column *column)
{
	bool is_first = column->event == pprof->columns.items->event;
	enum event_kind kind = event_of(pprof, column->event).kind;
	const char *event = column->event ? profile_text(pprof->profile, column->event) : "weight";
	if (pprof_names[kind].weight)
		return string(pprof, column->is_weight ? pprof_names[kind].weight : pprof_names[kind].count);
	AUTO_FREE char *name = column->is_weight ? xstrdup(kind == EVENT_CPU_TIME && is_first ? "cpu" : event)
	                       : is_first        ? xstrdup("samples")
	                                         : xformat("%s_samples", event);
	return string(pprof, name);
}

static void put_column_type(struct pprof *pprof, unsigned field, const struct value_column *column)
{
	put_value_type(pprof, field, column_name(pprof, column),
	               event_unit_name(column->is_weight ? event_of(pprof, column->event).unit : UNIT_COUNT));
}

static int compare_events(const void *left, const void *right, void *pprof)
{
	uint32_t a = *(const uint32_t *)left, b = *(const uint32_t *)right;
	enum event_kind kind = event_of(pprof, a).kind, other = event_of(pprof, b).kind;
	return COMPARE(other == EVENT_CPU_TIME, kind == EVENT_CPU_TIME) ?: COMPARE(kind, other) ?: COMPARE(a, b);
}

/* The first event's count of samples, each event's weight, and then the other events' counts. But a count of
 * objects goes right before its bytes, as in Go. */
static void list_columns(struct pprof *pprof, const uint32_t *events, size_t count,
                         const struct sample_sum *sums)
{
	for (size_t i = 0; i < count; i++) {
		if (!i || event_of(pprof, events[i]).unit == UNIT_BYTES)
			vector_push(&pprof->columns, (struct value_column){events[i]});
		if (sums[events[i]].has_periods)
			vector_push(&pprof->columns, (struct value_column){events[i], true});
	}
	for (size_t i = 1; i < count; i++)
		if (event_of(pprof, events[i]).unit != UNIT_BYTES)
			vector_push(&pprof->columns, (struct value_column){events[i]});
}

static void put_sample_types(struct pprof *pprof)
{
	const struct profile *profile = pprof->profile;
	AUTO_FREE struct sample_sum *sums = xcalloc(intern_count(&profile->strings) + 1, sizeof(*sums));
	CLEANUP(free_indirect) VECTOR(uint32_t) events = {0};
	vector_each (entry, &profile->entries) {
		uint32_t event = profile->tracks.items[entry->track].event;
		if (!sums[event].samples)
			vector_push(&events, event);
		sum_add(&sums[event], &entry->sum);
	}
	vector_slot(&events, 0); /* even an empty profile needs a column */
	qsort_r(events.items, events.count, sizeof(*events.items), compare_events, pprof);
	list_columns(pprof, events.items, events.count, sums);
	vector_each (column, &pprof->columns)
		put_column_type(pprof, PROFILE_SAMPLE_TYPE, column);
	uint32_t first = *events.items;
	const struct value_column shown = {first, sums[first].has_periods};
	if (event_of(pprof, first).unit == UNIT_BYTES)
		put_value_type(pprof, PROFILE_PERIOD_TYPE, string(pprof, "space"),
		               event_unit_name(UNIT_BYTES));
	else
		put_column_type(pprof, PROFILE_PERIOD_TYPE, &shown);
	protobuf_number(pprof->out, PROFILE_DEFAULT_TYPE, column_name(pprof, &shown));
	protobuf_number(pprof->out, PROFILE_PERIOD, sums[first].weight / MAX(sums[first].samples, 1));
}

static void pprof_free(struct pprof *pprof)
{
	buffer_free(&pprof->message);
	buffer_free(&pprof->part);
	buffer_free(&pprof->ids);
	int_map_free(&pprof->mappings);
	int_map_free(&pprof->functions);
	int_map_free(&pprof->details);
	intern_free(&pprof->locations);
	vector_free(&pprof->location_of_site);
	vector_free(&pprof->columns);
	rendered_free(&pprof->stacks);
	rendered_free(&pprof->labels);
}

void pprof_encode(struct buffer *out, struct profile *profile, struct time_range when)
{
	CLEANUP(pprof_free) struct pprof pprof = {profile, out};
	struct writing writing = {.state = &pprof, .profile = profile};
	put_sample_types(&pprof);
	protobuf_number(out, PROFILE_TIME, when.start);
	protobuf_number(out, PROFILE_DURATION, when.length);
	note_details(&pprof);
	put_first_mapping(&pprof);
	vector_each (entry, &profile->entries)
		write_sample(&writing, entry);
	for (uint32_t id = 0; id <= intern_count(&profile->strings); id++)
		protobuf_text(out, PROFILE_STRING, profile_text(profile, id));
	buffer_free(&writing.text);
}

/* pprof gives the CPU time as a share of the duration, so that must not count what --time leaves out. */
static void write_pprof(struct writing *writing)
{
	struct time_range when = input_time_range(writing->input);
	int64_t offset = writing->input->run->wall_clock_offset;
	when.start = offset ? when.start + offset : 0;
	pprof_encode(&writing->text, writing->profile, when);
	output_drain(writing->output, &writing->text);
}

const struct format pprof_format = {
	.name = "pprof",
	.extensions = {"pprof", "pb"},
	.needs = {true, DETAIL_DEBUG_FILES},
	.plumbing = PLUMBING_FOLDED,
	.is_always_gzipped = true,
	.needs_columns = true,
	.write = write_pprof,
};
