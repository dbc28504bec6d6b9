#include "convert/record/outside/stack_reader.h"

#include "common/base/hash.h"
#include "convert/read/snapshot/live.h"

/* The runtimes' readers keep all that they have read, so they are replaced now and then. */
#define READERS_LIFE (300 * SECOND)
#define NAMING_INTERVAL SECOND
#define LONGEST_QUESTION (10 * MILLISECOND)

/* Reading the mappings, and the threads' names, each take at most one part in so many of the time. */
enum { UPDATE_SHARE = 50 };

struct error *stack_reader_open(struct stack_reader *reader, int32_t pid)
{
	struct inspection *inspection = &reader->inspection;
	struct error *error = inspection_open(inspection, NULL, pid, NULL);
	reader->opened_at = clock_now();
	inspection->memory.runs_on = true;
	if (!error && intern_count(&inspection->warnings.texts))
		return error_new(NULL, "%s", intern_text(&inspection->warnings.texts, 1));
	if (!error && !inspection->side && !inspection->process->vm)
		return error_new(NULL, "its runtime is not found in its memory");
	return error;
}

void stack_reader_start_files(struct stack_reader *reader, int dump_fd, int journal_fd)
{
	const struct side_reader *side = reader->inspection.side;
	const struct vm_reader *vm = reader->inspection.process->vm;
	const struct runtime *runtime = runtime_table[vm ? vm->source.runtime : side->runtime];
	outside_files_start(&reader->files, reader->inspection.snapshot.pid, dump_fd, journal_fd,
	                    runtime->journal_id);
	if (vm)
		code_records_put_vm(vm, &reader->files);
	else if (runtime->side_stack->anchor_fact)
		journal_put_facts(&reader->files.journal, clock_now(),
		                  &(struct journal_fact){runtime->side_stack->anchor_fact, side->anchor}, 1);
	outside_files_flush(&reader->files);
}

/* A journal is of one runtime, so in a process that has two, the one with generated code is read. */
static struct side_reader *side_reader_of(const struct stack_reader *reader)
{
	return reader->inspection.process->vm ? NULL : reader->inspection.side;
}

static void begin_instant(struct stack_reader *reader)
{
	snapshot_memory_release(&reader->inspection.memory);
	reader->inspection.snapshot.threads.count = 0;
}

struct stopped_thread stack_reader_find_thread(const struct stack_reader *reader,
                                               struct outside_thread *thread)
{
	thread->thread_pointer =
		thread->thread_pointer
			?: live_find_thread_pointer(&reader->inspection.snapshot, thread->probe.tid);
	return (struct stopped_thread){thread->probe.tid, .thread_pointer = thread->thread_pointer};
}

/* A thread's first name counts from its start, and a later one from now. */
static void name_threads(struct stack_reader *reader, struct busy_threads *threads)
{
	struct inspection *inspection = &reader->inspection;
	begin_instant(reader);
	int_map_each (struct outside_thread, thread, &threads->by_tid)
		vector_push(&inspection->snapshot.threads, stack_reader_find_thread(reader, thread));
	inspection_describe_threads(inspection);
	int_map_each (struct outside_thread, thread, &threads->by_tid) {
		/* A VM that keeps its threads' ids has those of its own pid namespace. */
		const struct thread_note *note =
			thread_notes_find(&inspection->notes, thread->probe.tid)
				?: thread_notes_find(&inspection->notes, thread->own_tid);
		uint64_t hash = note && note->name ? hash_bytes(note->name, strlen(note->name), 0) | 1 : 0;
		if (!hash || hash == thread->name_hash)
			continue;
		journal_put_thread_name(&reader->files.journal,
		                        thread->name_hash ? clock_now() : thread->first_seen, thread->own_tid,
		                        note->name);
		thread->name_hash = hash;
	}
	thread_notes_free(&inspection->notes);
	inspection->notes = (struct thread_notes){0};
}

static bool reopen(struct stack_reader *reader)
{
	inspection_close(&reader->inspection);
	code_records_free(&reader->code);
	outside_files_forget_methods(&reader->files);
	struct error *error = stack_reader_open(reader, reader->files.pid);
	error_free(error);
	return !error;
}

/* When to do some work again, which began at that CPU time of ours. */
static uint64_t time_after_work(uint64_t start)
{
	return clock_now() + (clock_read(CLOCK_PROCESS_CPUTIME_ID) - start) * UPDATE_SHARE;
}

/* False if it is too soon. */
static bool update_mappings(struct stack_reader *reader)
{
	if (clock_now() < reader->next_mapping_update)
		return false;
	uint64_t start = clock_read(CLOCK_PROCESS_CPUTIME_ID);
	inspection_update_mappings(&reader->inspection);
	reader->next_mapping_update = time_after_work(start);
	return true;
}

bool stack_reader_update(struct stack_reader *reader, struct busy_threads *threads)
{
	struct inspection *inspection = &reader->inspection;
	uint64_t now = clock_now();
	if (!live_has_memory(&inspection->snapshot) ||
	    (now - reader->opened_at > READERS_LIFE && !reopen(reader)))
		return false;
	if (inspection->memory.has_missed_mapping)
		update_mappings(reader);
	if (now >= reader->next_naming + (threads->has_new_threads ? 0 : NAMING_INTERVAL)) {
		uint64_t start = clock_read(CLOCK_PROCESS_CPUTIME_ID);
		name_threads(reader, threads);
		threads->has_new_threads = false;
		reader->next_naming = time_after_work(start);
	}
	return outside_files_flush(&reader->files);
}

/* A thread's descriptor lies right above its stack. */
static void hold_machine_stack(struct stack_reader *reader, const struct stopped_thread *thread, size_t size)
{
	uint64_t sp = registers_get(&thread->registers, REGISTER_SP);
	uint64_t start = (sp - reader->inspection.snapshot.architecture->red_zone) / SNAPSHOT_PAGE_SIZE *
	                 SNAPSHOT_PAGE_SIZE;
	size = MIN(size, thread->thread_pointer - sp);
	size_t room = ALIGN_UP(sp + size - start, SNAPSHOT_PAGE_SIZE);
	vector_reserve(&reader->pages, room);
	size_t copied = thread_probe_copy(&(struct thread_probe){.tid = thread->tid}, start,
	                                  reader->pages.items, room);
	snapshot_memory_hold_copy(&reader->inspection.memory, start, reader->pages.items, copied);
	reader->stack = reader->pages.items + (sp - start);
	reader->stack_size = copied > sp - start ? MIN(size, copied - (sp - start)) : 0;
}

void stack_reader_hold(struct stack_reader *reader, const struct stopped_thread *thread, size_t stack_size)
{
	struct side_reader *side = side_reader_of(reader);
	struct vm_reader *vm = reader->inspection.process->vm;
	uint64_t sp = registers_get(&thread->registers, REGISTER_SP);
	begin_instant(reader);
	reader->previous_time = reader->time;
	reader->time = clock_now();
	vector_push(&reader->inspection.snapshot.threads, *thread);
	hold_machine_stack(reader, thread, stack_size);
	if (vm && vm->ops->hold)
		vm->ops->hold(vm, sp, sp + reader->stack_size);
	if (side) {
		side->ops->hold(side);
		reader->context = side->ops->context_of(side, thread);
	}
}

/* A thread with no context gets an empty stack, so that it does not borrow the one of an earlier instant. */
static void journal_side_stack(struct stack_reader *reader, struct side_reader *side, int32_t own_tid)
{
	const struct stopped_thread *thread = reader->inspection.snapshot.threads.items;
	struct side_stack *stack = &reader->side;
	uint64_t sp = registers_get(&thread->registers, REGISTER_SP);
	stack->frames.count = reader->frames.count = 0;
	stack->is_cut = stack->is_collecting = false;
	if (reader->context) {
		side->ops->read_stack(side, reader->context, stack);
		stack_bases_put(&reader->bases, &reader->inspection.memory.memory,
		                (struct thread_stacks){sp, side->ops->identify(side, reader->context).stack,
		                                       thread->thread_pointer},
		                &reader->files.journal);
	}
	vector_each (frame, &stack->frames)
		vector_push(&reader->frames,
		            (struct walked_frame){
				    outside_files_put_method(&reader->files, frame->method, 0, reader->time),
				    frame->line, frame->flags, frame->entry_address});
	struct walked_stack walked = {own_tid,
	                              reader->time,
	                              registers_get(&thread->registers, REGISTER_PC),
	                              sp,
	                              (stack->is_cut ? JOURNAL_STACK_IS_CUT : 0) |
	                                      (stack->is_collecting ? JOURNAL_STACK_IS_COLLECTING : 0),
	                              reader->frames.items,
	                              reader->frames.count};
	shared_frames_put_stack(&reader->shared_frames, &walked, &reader->files.journal, NULL);
}

void stack_reader_journal(struct stack_reader *reader, const struct outside_thread *thread)
{
	struct inspection *inspection = &reader->inspection;
	const struct stopped_thread *held = inspection->snapshot.threads.items;
	struct side_reader *side = side_reader_of(reader);
	if (side) {
		journal_side_stack(reader, side, thread->own_tid);
		return;
	}
	/* A wait's sample was taken before the recorder asked about it, and its code must be older still. But
	 * the previous sample must keep its own. */
	uint64_t time = MAX(reader->time - LONGEST_QUESTION, reader->previous_time + MICROSECOND);
	if (!code_records_put_stack(&reader->code, inspection, held, &reader->files, time) &&
	    update_mappings(reader))
		code_records_put_stack(&reader->code, inspection, held, &reader->files, time);
}

void stack_reader_peek(struct stack_reader *reader, const struct stopped_thread *thread)
{
	struct side_reader *side = side_reader_of(reader);
	begin_instant(reader);
	reader->context = side ? side->ops->context_of(side, thread) : 0;
}

enum blocked_state stack_reader_state(const struct stack_reader *reader)
{
	struct side_reader *side = side_reader_of(reader);
	if (!reader->context)
		return BLOCKED_WITHOUT_SIDE_STACK;
	return side->ops->waits_for_global_lock && side->ops->waits_for_global_lock(side, reader->context)
	               ? BLOCKED_FOR_GLOBAL_LOCK
	               : BLOCKED_WITH_SIDE_STACK;
}
