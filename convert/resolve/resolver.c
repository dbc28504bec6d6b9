#include "convert/resolve/resolver.h"

#include "common/arch/host.h"
#include "convert/resolve/sample_stack.h"
#include "convert/unwind/stack_format.h"

void resolver_init(struct resolver *resolver, const struct origin *origin, struct health *health,
                   struct resolver_options options)
{
	*resolver = (struct resolver){options, health};
	health->jit_frames_only = options.jit_frames_only;
	space_init(&resolver->space, origin);
	symbolizer_init(&resolver->symbolizer, &resolver->space, options.needs);
	if (origin->provenance->stacks_id)
		stored_stacks_open(&resolver->stored, origin);
}

void resolver_begin_part(struct resolver *resolver)
{
	stored_stacks_open(&resolver->stored, resolver->space.origin);
	resolver->expansions.count = 0;
}

void resolver_free(struct resolver *resolver)
{
	vector_free(&resolver->sample.frames);
	vector_free(&resolver->sample.labels);
	vector_free(&resolver->stack.frames);
	int_map_free(&resolver->known_strings);
	vector_free(&resolver->expansions);
	events_free(&resolver->events);
	symbolizer_free(&resolver->symbolizer);
	line_verdicts_free(&resolver->line_verdicts);
	waits_free(&resolver->waits);
	stored_stacks_free(&resolver->stored);
	side_joiner_free(&resolver->side_joiner);
	walk_cache_free(&resolver->walk_cache);
	space_free(&resolver->space);
}

/* Interns a name once for each address, since the space never changes or moves one. */
static uint32_t known_string(struct resolver *resolver, const char *text)
{
	uint32_t string = int_map_get(&resolver->known_strings, (uintptr_t)text);
	if (!string && *text)
		int_map_set(&resolver->known_strings, (uintptr_t)text,
		            string = intern_string(&resolver->symbolizer.table.strings, text));
	return string;
}

static uint32_t note_event(struct resolver *resolver, const struct sampled_event *event)
{
	if (event != resolver->latest_event) {
		resolver->latest_event = event;
		resolver->latest_event_name = intern_string(&resolver->symbolizer.table.strings, event->name);
		events_add(&resolver->events, resolver->latest_event_name, event->kind);
	}
	return resolver->latest_event_name;
}

/* An array is much faster than the symbolizer's table. */
static struct expansion expand(struct resolver *resolver, const struct physical_frame *frame)
{
	struct symbolizer *symbolizer = &resolver->symbolizer;
	if (!frame->identity)
		return symbolize(symbolizer, frame);
	struct known_expansion *known = vector_slot(&resolver->expansions, frame->identity);
	if (!known->count) {
		struct expansion found = symbolize(symbolizer, frame);
		*known = (struct known_expansion){found.frames - symbolizer->expansions.items, found.count};
	}
	return (struct expansion){symbolizer->expansions.items + known->first, known->count};
}

static void name_frames(struct resolver *resolver)
{
	struct sample *sample = &resolver->sample;
	bool jit_frames_only = resolver->options.jit_frames_only;
	size_t count = 0, depth = resolver->stack.frames.count;
	for (const struct physical_frame *physical = resolver->stack.frames.items; depth--; physical++) {
		if (jit_frames_only && (physical->in_kernel || physical->place.module))
			continue;
		struct expansion expansion = expand(resolver, physical);
		vector_reserve(&sample->frames, count + expansion.count);
		for (size_t i = 0; i < expansion.count; i++)
			sample->frames.items[count++] = (struct sample_frame){
				expansion.frames[i], .address = physical->pc, .physical = physical};
	}
	sample->frames.count = count;
}

static void find_labels(struct resolver *resolver, const struct process *process,
                        const struct raw_sample *raw, struct sample *sample)
{
	struct intern_table *strings = &resolver->symbolizer.table.strings;
	struct code_source *source;
	uint64_t pc = may_have_own_note(raw) ? physical_stack_user_pc(&resolver->stack) : 0;
	const struct label_switch *change =
		thread_names_find_labels(&resolver->space.thread_names, process,
	                                 (struct label_query){sample->tid, sample->time, pc}, &source);
	sample->labels.count = 0;
	if (!change)
		return;
	if (change->thread_name)
		sample->thread = intern_string(
			strings, intern_text(&source->journal->labels.pairs, change->thread_name));
	for (struct cursor pairs = label_index_pairs(&source->journal->labels, change->set);
	     cursor_left(&pairs);) {
		uint32_t key = intern_string(strings, cursor_string(&pairs));
		vector_push(&sample->labels,
		            (struct sample_label){key, intern_string(strings, cursor_string(&pairs))});
	}
}

/* The recording has no stack pointers, so the extent is nominal. */
static bool read_stored_stack(struct resolver *resolver, const struct raw_sample *raw,
                              struct process *process, struct walk_extent *extent)
{
	struct stored_walk walk;
	sample_stack_read_kernel(&resolver->stack, raw, process);
	if (!stored_stacks_next(&resolver->stored, process, raw->tid, resolver->options.machine_frames_only,
	                        &resolver->stack, &walk))
		return false;
	*extent = (struct walk_extent){walk.was_unwound, walk.was_unwound, raw->event->stack_copy_size,
	                               walk.copy_was_full};
	return true;
}

/* Our recorder's callchains are for perf, and stop early. */
static void note_missing_stack(struct resolver *resolver)
{
	struct physical_stack *stack = &resolver->stack;
	if (!stack->frames.count || vector_last(&stack->frames)->in_kernel)
		return;
	stack->end = END_TRUNCATED;
	warnings_add(
		resolver->space.origin->warnings,
		"the recording's " STACKS_FILE
		" is missing or incomplete, so samples have only their innermost frames; keep the whole folder together");
}

/* Every sample must come here, in order. The extent's `first_sp` is 0 unless it was unwound. */
static struct walk_extent find_physical_frames(struct resolver *resolver, const struct raw_sample *raw,
                                               struct process *process, uint64_t time)
{
	struct walk_extent extent;
	process_advance(process, time);
	if (resolver->stored.is_open && read_stored_stack(resolver, raw, process, &extent))
		return extent;
	uint64_t sp = sample_stack_read(&resolver->stack, raw,
	                                &(struct sample_walker){process, &resolver->walk_cache});
	if (!sp && resolver->space.origin->provenance->stacks_id)
		note_missing_stack(resolver);
	if (!resolver->options.machine_frames_only)
		join_side_stack(&resolver->side_joiner, process, raw, sp, &resolver->stack);
	if (!sp && raw->stack_size)
		warnings_add(
			resolver->space.origin->warnings,
			"only " UNWOUND_ARCHITECTURES
			" stack copies can be unwound, so some samples have just their top frame; record with `perf record -g`");
	return (struct walk_extent){sp, resolver->stack.last_sp, raw->event->stack_copy_size,
	                            raw->stack_is_full};
}

static struct sample *resolve_sample(struct resolver *resolver, const struct raw_sample *raw, uint64_t time)
{
	struct sample *sample = &resolver->sample;
	struct process *process = space_process(&resolver->space, raw->pid);
	struct walk_extent extent = find_physical_frames(resolver, raw, process, time);
	const char *thread = thread_names_get(&resolver->space.thread_names, process, raw->tid);
	resolver->was_unwound = extent.first_sp;
	sample->pid = raw->pid;
	sample->tid = raw->tid;
	sample->cpu = raw->cpu;
	sample->thread = known_string(resolver, thread);
	sample->event = note_event(resolver, raw->event);
	sample->time = time;
	sample->weight = raw->weight;
	sample->count = 1;
	sample->end = resolver->stack.end;
	sample->objects = sample->type = 0;
	find_labels(resolver, process, raw, sample);
	name_frames(resolver);
	if ((raw->event->kind == EVENT_ALLOC || raw->event->kind == EVENT_LIVE) &&
	    !allocation_complete(&resolver->line_verdicts, process, raw, sample,
	                         &resolver->symbolizer.table)) {
		resolver->health->dead_objects++;
		return NULL;
	}
	if (!waits_complete(&resolver->waits, raw, sample, &resolver->symbolizer.table))
		return NULL;

	resolver->health->malformed_samples += raw->is_malformed;
	if (resolver->was_unwound)
		health_add_walk(resolver->health, sample, extent);
	uint64_t jit_frames = resolver->health->jit_frames;
	health_add(resolver->health, sample, raw->event->kind, &resolver->symbolizer.table);
	if (raw->event->kind == EVENT_CPU_TIME)
		idle_note_sample(&resolver->health->idle, raw->tid, time, raw->weight,
		                 resolver->health->jit_frames > jit_frames);
	return sample;
}

struct sample *resolver_apply(struct resolver *resolver, const struct source_record *record)
{
	struct health *health = resolver->health;
	idle_note_record(&health->idle, record);
	if (record->kind == RECORD_EXIT) {
		waits_note_exit(&resolver->waits, record->task.tid);
		stored_stacks_note_exit(&resolver->stored, record->task.tid);
	}
	if (record->kind == RECORD_SAMPLE)
		return resolve_sample(resolver, &record->sample, record->time);
	if (record->kind == RECORD_LOST_RECORDS)
		health->lost_in_buffers += record->lost;
	else if (record->kind == RECORD_LOST_SAMPLES)
		health->lost_samples += record->lost;
	else
		space_apply(&resolver->space, record);
	return NULL;
}
