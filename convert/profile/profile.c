#include "convert/profile/profile.h"

#include "convert/profile/frame_label.h"
#include "convert/profile/naming.h"
#include "convert/profile/user_code.h"
#include "convert/symbol/presentation.h"

_Static_assert(sizeof(struct site) == 6 * sizeof(uint32_t), "a site has no padding");

struct known_frame {
	uint32_t sites_plus_one[2]; /* as work, and as plumbing */
	uint32_t last_code_plus_one;
};

struct last_wait {
	uint32_t entry;
	struct time_range time;
};

/* What finds things that were added before. */
struct profile_index {
	struct intern_table functions, sites, tracks, entries;
	/* These are of the current input. */
	VECTOR(struct known_frame) by_frame;
	VECTOR(uint32_t) by_string;
	VECTOR(struct last_wait) by_track;
	struct int_map seen_versions, versions_by_process;
};

static uint32_t copy_string(struct profile *profile, const struct frame_table *table, uint32_t string)
{
	uint32_t *copy = vector_slot(&profile->index->by_string, string);
	return *copy = *copy ?: intern_string(&profile->strings, frame_table_text(table, string));
}

/* In native code and in other JITs' line tables, a function's file changes with what was inlined there. */
static uint32_t find_function(struct profile *profile, const struct frame_table *table,
                              const struct frame *frame)
{
	AUTO_FREE char *label = frame_label(table, frame);
	struct function function = {
		.label = intern_string(&profile->strings, label),
		.name = copy_string(profile, table, frame->name),
		.signature = copy_string(profile, table, frame->signature),
		.file = copy_string(profile, table, frame->file),
		.module = runtime_is_managed(frame->runtime) ? 0 : copy_string(profile, table, frame->module),
		.origin = copy_string(profile, table, frame->origin),
		.start_line = frame->start_line,
		.runtime = frame->runtime,
	};
	bool by_place = presentation_of(frame->runtime)->identifies_functions_by_place;
	uint32_t key[] = {function.label,   function.signature,       function.module,
	                  function.runtime, by_place * function.file, by_place * function.start_line};
	uint32_t id = intern(&profile->index->functions, key, sizeof(key)) - 1;
	struct function *known = vector_slot(&profile->functions, id);
	if (!known->label)
		*known = function;
	known->file = known->file ?: function.file;
	known->origin = known->origin ?: function.origin;
	known->main_package = known->main_package ?: copy_string(profile, table, frame->main_package);
	known->is_main |= frame->is_main;
	known->is_library |= frame->is_library;
	return id;
}

static uint32_t find_site(struct profile *profile, const struct frame_table *table, const struct frame *frame,
                          bool is_plumbing)
{
	struct site site = {
		.function = find_function(profile, table, frame),
		.file = copy_string(profile, table, frame->file),
		.tier = intern_string(&profile->strings, frame_tier_label(table, frame)),
		.line = frame->line,
		.column = profile->keeps_columns ? frame->column : 0,
		.kind = frame->kind,
		.is_approximate = frame->approximate,
		.is_plumbing = is_plumbing,
	};
	uint32_t id = intern(&profile->index->sites, &site, sizeof(site)) - 1;
	*vector_slot(&profile->sites, id) = site;
	return id;
}

static void note_native_file(struct profile *profile, uint32_t site, const struct module *module)
{
	uint32_t name = profile_function_at(profile, site)->module;
	if (name)
		*vector_slot(&profile->native_files, name) = (struct native_file){
			intern_string(&profile->strings, module->path), module->build_id};
}

/* Counts how often a function was compiled. Loads of single basic blocks are not recompilations. */
static void note_version(struct profile *profile, uint32_t site_id, const struct code *code, int32_t pid)
{
	const struct site *site = &profile->sites.items[site_id];
	struct function *function = &profile->functions.items[site->function];
	struct profile_index *index = profile->index;
	uint64_t key = (uint64_t)site->function << 32;
	if (site->kind != KIND_COMPILED || presentation_of(function->runtime)->compiles_in_pieces ||
	    int_map_get(&index->seen_versions, key | code->id))
		return;
	int_map_set(&index->seen_versions, key | code->id, true);
	uint32_t versions = int_map_get(&index->versions_by_process, key | (uint32_t)pid) + 1;
	int_map_set(&index->versions_by_process, key | (uint32_t)pid, versions);
	function->versions = MAX(function->versions, versions);
}

static uint32_t add_frame(struct profile *profile, const struct frame_table *table,
                          const struct sample_frame *frame, int32_t pid)
{
	struct known_frame *known = vector_slot(&profile->index->by_frame, frame->id);
	uint32_t *slot = &known->sites_plus_one[frame->is_plumbing];
	const struct place *place = frame->physical ? &frame->physical->place : NULL;
	if (!*slot) {
		*slot = 1 + find_site(profile, table, frame_table_get(table, frame->id), frame->is_plumbing);
		if (place && place->module)
			note_native_file(profile, *slot - 1, place->module);
	}
	if (place && place->code && place->code->id + 1 != known->last_code_plus_one) {
		known->last_code_plus_one = place->code->id + 1;
		note_version(profile, *slot - 1, place->code, pid);
	}
	return *slot - 1;
}

static uint32_t add_stand_in(struct profile *profile, struct frame_table *table, bool is_truncation)
{
	struct frame frame = {.name = is_truncation ? intern_string(&table->strings, TRUNCATED_LABEL) : 0};
	struct sample_frame stand_in = {intern(&table->frames, &frame, sizeof(frame))};
	uint32_t site = add_frame(profile, table, &stand_in, 0);
	profile->functions.items[profile->sites.items[site].function].is_truncation = is_truncation;
	return site;
}

static uint32_t find_label_set(struct profile *profile, const struct frame_table *table,
                               const struct sample *sample)
{
	CLEANUP(free_indirect) VECTOR(struct sample_label) labels = {0};
	vector_each (label, &sample->labels)
		vector_push(&labels, (struct sample_label){copy_string(profile, table, label->key),
		                                           copy_string(profile, table, label->value)});
	return labels.count ? intern(&profile->label_sets, labels.items, labels.count * sizeof(*labels.items))
	                    : 0;
}

static uint32_t find_entry(struct profile *profile, const struct input *input, const struct sample *sample,
                           uint32_t stack)
{
	struct profile_index *index = profile->index;
	struct track track = {sample->pid, sample->tid, copy_string(profile, input->table, sample->thread),
	                      copy_string(profile, input->table, sample->event), profile->sides};
	struct entry entry = {stack,
	                      intern(&index->tracks, &track, sizeof(track)) - 1,
	                      copy_string(profile, input->table, sample->type),
	                      find_label_set(profile, input->table, sample),
	                      sample->wait,
	                      input->work};
	*vector_slot(&profile->tracks, entry.track) = track;
	uint32_t key[] = {stack, entry.track, entry.type, entry.labels, entry.wait << 8 | entry.work};
	uint32_t id = intern(&index->entries, key, sizeof(key)) - 1;
	if (id == profile->entries.count)
		vector_push(&profile->entries, entry);
	return id;
}

/* A long wait comes in pieces that adjoin. Waits too short to be seen are summed up under a borrowed stack,
 * whose every frame is approximate. */
static void note_wait(struct profile *profile, uint32_t id, const struct sample *sample)
{
	struct entry *entry = &profile->entries.items[id];
	struct last_wait *last = vector_slot(&profile->index->by_track, entry->track);
	bool is_borrowed = true;
	vector_each (site, &profile->path)
		is_borrowed &= profile->sites.items[*site].is_approximate ||
		               profile_function_at(profile, *site)->is_truncation;
	if (is_borrowed || sample->is_accounted)
		return;
	if (last->entry != id || last->time.start + last->time.length != sample->time)
		*last = (struct last_wait){id, {sample->time}};
	last->time.length += sample->weight;
	if (last->time.length > entry->longest_wait.length)
		entry->longest_wait = last->time;
}

void profile_add(struct profile *profile, const struct input *input, const struct sample *sample)
{
	struct frame_table *table = input->table;
	profile->index = profile->index ?: xcalloc(1, sizeof(*profile->index));
	profile->path.count = 0;
	vector_reserve(&profile->path, sample->frames.count + 1);
	if (sample->end == END_TRUNCATED || !sample->frames.count)
		profile->path.items[profile->path.count++] =
			add_stand_in(profile, table, sample->frames.count);
	for (size_t i = sample->frames.count; i-- > 0;)
		profile->path.items[profile->path.count++] =
			add_frame(profile, table, &sample->frames.items[i], sample->pid);
	uint32_t stack =
		intern(&profile->stacks, profile->path.items, profile->path.count * sizeof(uint32_t)) - 1;
	uint32_t id = find_entry(profile, input, sample, stack);
	struct entry *entry = &profile->entries.items[id];
	sum_add_sample(&entry->sum, sample);
	entry->first_time = MIN(entry->first_time ?: sample->time, sample->time);
	entry->last_time = MAX(entry->last_time, sample->time);
	if (sample->wait && sample->time)
		note_wait(profile, id, sample);
	profile->last_entry = id;
	profile->lacks_times |= !sample->time;
	if (profile->keeps_moments && !profile->lacks_times)
		vector_push(&profile->moments,
		            (struct moment){sample->time, sample_weight(sample), id, entry->track});
}

void profile_end_input(struct profile *profile, const struct input *input)
{
	struct profile_index *index = profile->index;
	profile->sides++;
	profile->lacks_runtimes |= input->kind == INPUT_FOLDED;
	profile->first_time = input->selection.first_time;
	profile->last_time = input->selection.last_time;
	profile->wall_clock_offset = input->run->wall_clock_offset;
	name_functions(profile);
	name_pools(profile);
	user_code_settle(profile, input);
	if (profile->lacks_times)
		vector_free(&profile->moments);
	if (!index)
		return;
	vector_each (event, input->events)
		events_add(&profile->events, copy_string(profile, input->table, event->name), event->kind);
	vector_free(&index->by_frame);
	vector_free(&index->by_string);
	vector_free(&index->by_track);
	int_map_free(&index->seen_versions);
	int_map_free(&index->versions_by_process);
}

void profile_read(struct profile *profile, struct input *input)
{
	for (const struct sample *sample; (sample = input_next_sample(input));)
		profile_add(profile, input, sample);
	profile_end_input(profile, input);
}

char *function_whole_name(const struct profile *profile, const struct function *function)
{
	return xformat("%s%s", profile_text(profile, function->label),
	               profile_text(profile, function->signature));
}

/* The lower, the more it says about a program's speed. */
static unsigned rank_of_event(const struct profile *profile, uint32_t event)
{
	enum event_kind kind = profile_event(profile, event).kind;
	return kind == EVENT_CPU_TIME ? EVENT_COUNTER : kind;
}

uint32_t profile_main_event(const struct profile *profile, uint32_t side, uint32_t preferred)
{
	AUTO_FREE uint64_t *samples = xcalloc(intern_count(&profile->strings) + 1, sizeof(*samples));
	uint32_t best = 0;
	vector_each (entry, &profile->entries) {
		const struct track *track = &profile->tracks.items[entry->track];
		samples[track->event] += track->side == side ? entry->sum.samples : 0;
	}
	vector_each (track, &profile->tracks) {
		int order = COMPARE(rank_of_event(profile, best), rank_of_event(profile, track->event))
		                    ?: COMPARE(samples[track->event], samples[best]);
		if (track->side == side && (!samples[best] || order > 0))
			best = track->event;
	}
	return preferred && samples[preferred] ? preferred : best;
}

void profile_free(struct profile *profile)
{
	if (profile->index) {
		intern_free(&profile->index->functions);
		intern_free(&profile->index->sites);
		intern_free(&profile->index->tracks);
		intern_free(&profile->index->entries);
	}
	free(profile->index);
	free(profile->own_rule);
	intern_free(&profile->strings);
	intern_free(&profile->stacks);
	intern_free(&profile->label_sets);
	events_free(&profile->events);
	vector_free(&profile->functions);
	vector_free(&profile->sites);
	vector_free(&profile->tracks);
	vector_free(&profile->entries);
	vector_free(&profile->moments);
	vector_free(&profile->native_files);
	vector_free(&profile->path);
}
