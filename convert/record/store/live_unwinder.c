#include "convert/record/store/live_unwinder.h"

#include <errno.h>
#include <signal.h>

#include "convert/read/mapping_names.h"
#include "convert/read/proc.h"
#include "convert/record/store/made_records.h"

/* HotSpot's worst delay in reporting code was a third of a second. */
#define WAIT_FOR_CODE (2 * SECOND)
/* Steppers also ask about stale words and the gaps between pieces of code, which no report will ever explain.
 */
#define WAIT_AFTER_DOUBT (600 * MILLISECOND)

void live_unwinder_init(struct live_unwinder *unwinder, const struct folder *folder,
                        const struct folder *agents_folder, struct provenance *provenance)
{
	*unwinder = (struct live_unwinder){
		.origin = {&unwinder->search, folder->held_path, provenance, &unwinder->unheard}};
	vector_push(&unwinder->search.jit_dirs, agents_folder->held_path);
	space_init(&unwinder->space, &unwinder->origin);
}

void live_unwinder_catch_up(struct live_unwinder *unwinder, uint64_t horizon, bool may_grow)
{
	space_catch_up(&unwinder->space, may_grow);
	uint64_t past = horizon - MIN(horizon, SECOND);
	vector_each (opened, &unwinder->space.files.sources) {
		if (!opened->source || !opened->source->journal || opened->source->is_retired)
			continue;
		stack_index_forget(&opened->source->journal->stacks, past);
		label_index_forget(&opened->source->journal->labels, past);
	}
	/* That file grows too. */
	unwinder->space.thread_names.has_read_own_ids = false;
	warnings_free(&unwinder->unheard);
	unwinder->unheard = (struct warnings){0};
}

static void free_trail(void *trail)
{
	if (trail)
		trail_free(trail);
	free(trail);
}

void live_unwinder_apply(struct live_unwinder *unwinder, const struct source_record *record)
{
	space_apply(&unwinder->space, record);
	/* An agent's files are opened even if its process gets no sample, so that they are kept and then
	 * freed. */
	if (record->kind == RECORD_MAPPING && record->mapping.start == AGENT_MARKER_ADDRESS)
		process_advance(space_process(&unwinder->space, record->mapping.pid), record->time);
	if (record->kind != RECORD_EXIT)
		return;
	uint32_t tid = record->task.tid;
	deep_stacks_note_exit(&unwinder->deep, record->task.tid);
	free_trail(int_map_get_pointer(&unwinder->trails, tid));
	int_map_set(&unwinder->trails, tid, 0);
}

bool task_has_ended(int32_t id)
{
	return id > 0 && kill(id, 0) && errno == ESRCH;
}

static struct id_list list_ended(const struct int_map *by_id, const struct int_map *spared)
{
	struct id_list ended = {0};
	for (const struct int_map_entry *entry = by_id->entries; entry < by_id->entries + by_id->capacity;
	     entry++)
		if (entry->value && !int_map_get(spared, entry->key) && task_has_ended((int32_t)entry->key))
			vector_push(&ended, (int32_t)entry->key);
	return ended;
}

void live_unwinder_forget_ended(struct live_unwinder *unwinder, const struct int_map *spared)
{
	struct space *space = &unwinder->space;
	CLEANUP(id_list_free)
	struct id_list processes = list_ended(&space->processes, spared),
		       threads = list_ended(&space->thread_names.by_kernel, spared);
	vector_each (pid, &processes) {
		process_free(int_map_get_pointer(&space->processes, (uint32_t)*pid));
		int_map_set(&space->processes, (uint32_t)*pid, 0);
	}
	vector_each (tid, &threads) {
		thread_names_forget(&space->thread_names, *tid);
		deep_stacks_note_exit(&unwinder->deep, *tid);
	}
}

void live_unwinder_drop_caches(struct live_unwinder *unwinder)
{
	int_map_free_pointers(&unwinder->trails, free_trail);
	int_map_free(&unwinder->given_up);
	walk_cache_free(&unwinder->walk_cache);
	side_joiner_free(&unwinder->side_joiner);
	unwinder->side_joiner = (struct side_joiner){0};
}

bool live_unwinder_knows_mapping(struct live_unwinder *unwinder, const struct mapped_region *region)
{
	const struct range_map *mappings = &space_process(&unwinder->space, region->pid)->mappings;
	if (!region->executable || !is_anonymous(region->path))
		return false;
	for (uint64_t at = region->start; at - region->start < region->size;) {
		const struct range *known = range_map_find(mappings, at);
		const struct mapping *mapping = known ? known->owner : NULL;
		if (!mapping || mapping->module || mapping->shared != region->shared)
			return false;
		at = known->end;
	}
	return true;
}

static struct trail *trail_of(struct live_unwinder *unwinder, const struct raw_sample *sample)
{
	struct trail *trail = int_map_get_pointer(&unwinder->trails, (uint32_t)sample->tid);
	if (!trail && sample->architecture)
		int_map_set_pointer(&unwinder->trails, (uint32_t)sample->tid,
		                    trail = xcalloc(1, sizeof(*trail)));
	return trail;
}

static bool reports_code_late(const struct process *process)
{
	for (enum runtime_id id = 0; id < RUNTIME_COUNT; id++)
		if (process_has_runtime(process, id) && runtime_table[id]->reports_code_late)
			return true;
	return false;
}

/* HotSpot's agent lists the classes from before the VM's start only afterwards. */
static bool lacks_method(const struct physical_frame *frame)
{
	const struct code *code = frame->place.code;
	return code && code->facts && code->facts->role == JOURNAL_CODE_INTERPRETER && !frame->method;
}

static bool is_unreported(const struct physical_frame *frame)
{
	return frame->place.code ? frame->is_caller && lacks_method(frame)
	                         : frame->place.mapped && !frame->place.module;
}

/* Each piece of unknown code holds the recording up only once, and so does a process that has no agent. */
static bool waits_for_frames(struct live_unwinder *unwinder, const struct process *process, uint64_t age)
{
	enum { PIECE_BITS = 8, PID_SHIFT = 40 };
	bool waits = false;
	vector_each (frame, &unwinder->machine.frames) {
		waits |= age < WAIT_AFTER_DOUBT && lacks_method(frame);
		if (!is_unreported(frame))
			continue;
		uint64_t key = (uint64_t)process->pid << PID_SHIFT ^
		               (process->feeds.count ? frame->pc >> PIECE_BITS : 0);
		if (age >= WAIT_FOR_CODE)
			int_map_set(&unwinder->given_up, key, true);
		waits |= !int_map_get(&unwinder->given_up, key);
	}
	return waits;
}

static void add_replaced_frames(struct live_unwinder *unwinder, size_t first, size_t end)
{
	for (size_t i = first; i < end; i++) {
		vector_push(&unwinder->stack.frames, unwinder->machine.frames.items[i]);
		vector_last(&unwinder->stack.frames)->is_replaced = true;
	}
}

/* `inject` wants the machine's frames as they were. */
static void merge_views(struct live_unwinder *unwinder)
{
	const struct physical_frame *machine = unwinder->machine.frames.items;
	size_t count = unwinder->machine.frames.count, next = 0, in_kernel = 0;
	unwinder->stack.frames.count = 0;
	unwinder->stack.end = unwinder->joined.end;
	vector_each (frame, &unwinder->joined.frames) {
		size_t own = frame->in_kernel ? in_kernel++ : in_kernel + frame->depth;
		if (!is_side_frame(frame) && own >= next && own < count && machine[own].pc == frame->pc) {
			add_replaced_frames(unwinder, next, own);
			next = own + 1;
		}
		vector_push(&unwinder->stack.frames, *frame);
	}
	add_replaced_frames(unwinder, next, count);
}

static bool has_side_stacks(const struct process *process)
{
	vector_each (feed, &process->feeds)
		if (runtime_table[feed->source->runtime]->side_stack ||
		    (feed->source->journal && feed->source->journal->stacks.by_thread.count))
			return true;
	return false;
}

bool live_unwinder_unwind(struct live_unwinder *unwinder, const struct source_record *record, uint64_t age)
{
	const struct raw_sample *sample = &record->sample;
	struct process *process = space_process(&unwinder->space, sample->pid);
	struct sample_walker walker = {process, &unwinder->walk_cache, trail_of(unwinder, sample)};
	process_advance(process, record->time);
	uint64_t doubts = process->unknown_lookups;
	uint64_t sp = deep_stacks_unwind(&unwinder->deep, &unwinder->machine, sample, record->time, &walker);
	if ((process->unknown_lookups != doubts && age < WAIT_AFTER_DOUBT) ||
	    (reports_code_late(process) && waits_for_frames(unwinder, process, age)))
		return false;
	unwinder->was_unwound = sp;
	unwinder->result = &unwinder->machine;
	if (has_side_stacks(process)) {
		physical_stack_copy(&unwinder->joined, &unwinder->machine);
		join_side_stack(&unwinder->side_joiner, process, sample, sp, &unwinder->joined);
		merge_views(unwinder);
		unwinder->result = &unwinder->stack;
	}
	return true;
}

void live_unwinder_free(struct live_unwinder *unwinder)
{
	vector_free(&unwinder->machine.frames);
	vector_free(&unwinder->joined.frames);
	vector_free(&unwinder->stack.frames);
	int_map_free(&unwinder->given_up);
	int_map_free_pointers(&unwinder->trails, free_trail);
	deep_stacks_free(&unwinder->deep);
	side_joiner_free(&unwinder->side_joiner);
	walk_cache_free(&unwinder->walk_cache);
	space_free(&unwinder->space);
	warnings_free(&unwinder->unheard);
	vector_free(&unwinder->search.jit_dirs);
}
