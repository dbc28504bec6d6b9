/* pprof's profile.proto. A location is a physical frame with its inlined functions. The profile is symbolized
 * already, so locations have no addresses, which keeps the stacks that differ only in those together. */
#include "convert/write/escape.h"
#include "convert/write/format.h"
#include "convert/write/rendered.h"

/* The numbers of the fields. */
enum {
	PROFILE_SAMPLE_TYPE = 1,
	PROFILE_SAMPLE,
	PROFILE_MAPPING,
	PROFILE_LOCATION,
	PROFILE_FUNCTION,
	PROFILE_STRING,
	PROFILE_DURATION = 10,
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
enum { LINE_FUNCTION = 1, LINE_NUMBER };
enum { FUNCTION_ID = 1, FUNCTION_NAME, FUNCTION_SYSTEM_NAME, FUNCTION_FILE, FUNCTION_START_LINE };
enum { WIRE_VARINT = 0, WIRE_BYTES = 2, WIRE_TYPE_BITS = 3 };

/* Each sample has a value in each column, which is 0 in those of other events. */
struct value_column {
	uint32_t event;
	bool is_weight; /* or else the count of samples */
};

struct pprof {
	struct profile *profile;
	struct buffer out, message, part, ids;
	struct int_map mappings, functions; /* to their ids */
	struct int_map details;             /* of each mapping: a bit for each MAPPING_HAS field that holds */
	struct intern_table locations;      /* runs of sites */
	VECTOR(uint32_t) location_of_site;  /* for a run of one */
	VECTOR(struct value_column) columns;
	struct rendered stacks, labels;
};

static void put_number(struct buffer *out, unsigned field, uint64_t value)
{
	if (!value)
		return;
	buffer_put_u8(out, field << WIRE_TYPE_BITS | WIRE_VARINT);
	buffer_put_uleb(out, value);
}

/* Empties `inner`. */
static void put_message(struct buffer *out, unsigned field, struct buffer *inner)
{
	if (inner->failed)
		alloc_fail();
	buffer_put_u8(out, field << WIRE_TYPE_BITS | WIRE_BYTES);
	buffer_put_uleb(out, inner->size);
	buffer_put(out, inner->data, inner->size);
	inner->size = 0;
}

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
	put_number(&pprof->message, MAPPING_ID, id);
	put_number(&pprof->message, MAPPING_FILE, file.path ?: function->module ?: string(pprof, runtime));
	put_number(&pprof->message, MAPPING_BUILD_ID, build_id_string(pprof, &file.build_id));
	for (unsigned field = MAPPING_HAS_FUNCTIONS; field <= MAPPING_HAS_INLINES; field++)
		put_number(&pprof->message, field, int_map_get(&pprof->details, key) >> field & 1);
	put_message(&pprof->out, PROFILE_MAPPING, &pprof->message);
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
	put_number(&pprof->part, FUNCTION_ID, id);
	put_number(&pprof->part, FUNCTION_NAME, function->label);
	put_number(&pprof->part, FUNCTION_SYSTEM_NAME, function->signature ? string(pprof, whole) : 0);
	put_number(&pprof->part, FUNCTION_FILE, site->file);
	put_number(&pprof->part, FUNCTION_START_LINE, function->start_line);
	put_message(&pprof->out, PROFILE_FUNCTION, &pprof->part);
	return id;
}

static uint32_t find_location(struct pprof *pprof, const uint32_t *sites, size_t count)
{
	uint32_t known = intern_count(&pprof->locations),
		 id = intern(&pprof->locations, sites, count * sizeof(*sites));
	if (id <= known)
		return id;
	uint32_t mapping = find_mapping(pprof, profile_function_at(pprof->profile, *sites));
	put_number(&pprof->message, LOCATION_ID, id);
	put_number(&pprof->message, LOCATION_MAPPING, mapping);
	while (count--) {
		const struct site *site = &pprof->profile->sites.items[sites[count]];
		uint32_t function = find_function(pprof, site);
		put_number(&pprof->part, LINE_FUNCTION, function);
		put_number(&pprof->part, LINE_NUMBER, site->line);
		put_message(&pprof->message, LOCATION_LINE, &pprof->part);
	}
	put_message(&pprof->out, PROFILE_LOCATION, &pprof->message);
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
	put_message(out, SAMPLE_LOCATIONS, &pprof->ids);
}

static void put_label(struct buffer *out, struct pprof *pprof, const char *key, unsigned field, int64_t value)
{
	if (value <= 0)
		return;
	put_number(&pprof->part, LABEL_KEY, string(pprof, key));
	put_number(&pprof->part, field, value);
	put_message(out, SAMPLE_LABEL, &pprof->part);
}

static void render_labels(struct buffer *out, const struct writing *writing, uint32_t index)
{
	const struct track *track = &writing->profile->tracks.items[index];
	put_label(out, writing->state, "thread", LABEL_TEXT, track->name);
	put_label(out, writing->state, "event", LABEL_TEXT, track->event);
	put_label(out, writing->state, "pid", LABEL_NUMBER, track->pid);
	put_label(out, writing->state, "tid", LABEL_NUMBER, track->tid);
}

/* Messages of different fields may come in any order, so what a sample is the first to use goes before it. */
static void write_sample(struct writing *writing, const struct entry *entry)
{
	struct pprof *pprof = writing->state;
	put_rendered(writing, &pprof->stacks, entry->stack, render_locations);
	put_rendered(writing, &pprof->labels, entry->track, render_labels);
	vector_each (column, &pprof->columns) {
		uint64_t value = column->is_weight ? entry->sum.weight : entry->sum.samples;
		buffer_put_uleb(&pprof->part,
		                column->event == pprof->profile->tracks.items[entry->track].event ? value
		                                                                                  : 0);
	}
	put_message(&writing->text, SAMPLE_VALUES, &pprof->part);
	put_message(&pprof->out, PROFILE_SAMPLE, &writing->text);
	output_drain(writing->output, &pprof->out);
}

static void put_value_type(struct pprof *pprof, unsigned field, uint32_t type, const char *unit)
{
	put_number(&pprof->message, VALUE_TYPE, type);
	put_number(&pprof->message, VALUE_UNIT, string(pprof, unit));
	put_message(&pprof->out, field, &pprof->message);
}

/* Returns the column's name. Those of the first event are "samples" and, for a clock, "cpu". */
static uint32_t put_column_type(struct pprof *pprof, unsigned field, const struct value_column *column)
{
	bool is_first = column->event == pprof->columns.items->event;
	struct event measured = profile_event(pprof->profile, column->event);
	const char *event = column->event ? profile_text(pprof->profile, column->event) : "weight";
	AUTO_FREE char *name = column->is_weight
	                               ? xstrdup(measured.kind == EVENT_CPU_TIME && is_first ? "cpu" : event)
	                       : is_first ? xstrdup("samples")
	                                  : xformat("%s_samples", event);
	put_value_type(pprof, field, string(pprof, name),
	               event_unit_name(column->is_weight ? measured.unit : UNIT_COUNT));
	return string(pprof, name);
}

/* The first event's count of samples, each event's weight, and then the other events' counts. A clock is
 * first. */
static void put_sample_types(struct pprof *pprof)
{
	const struct profile *profile = pprof->profile;
	AUTO_FREE struct sample_sum *sums = xcalloc(intern_count(&profile->strings) + 1, sizeof(*sums));
	CLEANUP(free_indirect) VECTOR(uint32_t) events = {0};
	vector_each (entry, &profile->entries) {
		uint32_t event = profile->tracks.items[entry->track].event;
		if (!sums[event].samples) {
			vector_push(&events, event);
			if (profile_event(profile, event).kind == EVENT_CPU_TIME) {
				*vector_last(&events) = *events.items;
				*events.items = event;
			}
		}
		sum_add(&sums[event], &entry->sum);
	}
	uint32_t first = *vector_slot(&events, 0);
	vector_push(&pprof->columns, (struct value_column){first});
	vector_each (event, &events)
		if (sums[*event].has_periods)
			vector_push(&pprof->columns, (struct value_column){*event, true});
	for (size_t i = 1; i < events.count; i++)
		vector_push(&pprof->columns, (struct value_column){events.items[i]});
	vector_each (column, &pprof->columns)
		put_column_type(pprof, PROFILE_SAMPLE_TYPE, column);
	const struct value_column shown = {first, sums[first].has_periods};
	put_number(&pprof->out, PROFILE_DEFAULT_TYPE, put_column_type(pprof, PROFILE_PERIOD_TYPE, &shown));
	put_number(&pprof->out, PROFILE_PERIOD, sums[first].weight / MAX(sums[first].samples, 1));
}

/* pprof gives the CPU time as a share of this, so it must not count the seconds that --time leaves out. */
static uint64_t chosen_duration(const struct writing *writing)
{
	const struct selection_options *range = writing->input->selection.options;
	uint64_t end =
		MIN(writing->profile->last_time - writing->profile->first_time, range->to ?: UINT64_MAX);
	return end - MIN(range->from, end);
}

static void pprof_free(struct pprof *pprof)
{
	buffer_free(&pprof->out);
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

static void write_pprof(struct writing *writing)
{
	struct profile *profile = writing->profile;
	struct pprof *pprof = writing->state;
	pprof->profile = profile;
	put_sample_types(pprof);
	put_number(&pprof->out, PROFILE_DURATION, chosen_duration(writing));
	note_details(pprof);
	put_first_mapping(pprof);
	vector_each (entry, &profile->entries)
		write_sample(writing, entry);
	/* pprof prints names to a terminal as they are. */
	for (uint32_t id = 0; id <= intern_count(&profile->strings); id++) {
		put_escaped(&pprof->message, profile_text(profile, id), TEXT_LINE);
		put_message(&pprof->out, PROFILE_STRING, &pprof->message);
	}
	output_drain(writing->output, &pprof->out);
	pprof_free(pprof);
}

const struct format pprof_format = {
	.name = "pprof",
	.extensions = {"pprof", "pb"},
	.needs = {true, DETAIL_DEBUG_FILES},
	.plumbing = PLUMBING_FOLDED,
	.is_always_gzipped = true,
	.state_size = sizeof(struct pprof),
	.write = write_pprof,
};
