#include "convert/backtrace/backtrace.h"

#include "convert/backtrace/faults.h"

static void add_side_frames(struct inspection *inspection, struct backtrace *backtrace)
{
	struct side_reader *reader = inspection->side;
	if (!reader)
		return;
	struct side_stack side = {reader->runtime};
	reader->ops->read_stack(reader, backtrace->context, &side);
	if (side.frames.count) {
		struct place anchor = process_locate(inspection->process, reader->anchor);
		struct side_join join = side_join_find(&inspection->interleaver, side.runtime, anchor);
		interleave(&inspection->interleaver, join, &side, &backtrace->physical);
	}
	vector_free(&side.frames);
}

static void add_heap_frames(struct inspection *inspection, struct backtrace *backtrace)
{
	const struct thread_note *note = backtrace->note;
	if (note && note->heap_frames.count && inspection->process->vm)
		runtime_table[inspection->process->vm->source.runtime]->add_heap_frames(
			inspection->process, note->heap_frames.items, note->heap_frames.count,
			&backtrace->physical);
}

uint64_t backtrace_thread_context(struct inspection *inspection, const struct stopped_thread *thread)
{
	return inspection->side ? inspection->side->ops->context_of(inspection->side, thread) : 0;
}

struct backtrace backtrace_walk(struct inspection *inspection, const struct stopped_thread *thread,
                                const struct registers *registers, bool is_caller)
{
	const struct thread_note *note = thread_notes_find(&inspection->notes, thread->tid);
	struct backtrace backtrace = {thread->tid, note && note->name ? note->name : thread->name,
	                              .note = note, .physical.end = END_UNREADABLE};
	struct walk_target target = {inspection->process, &inspection->memory.memory,
	                             .starts_at_caller = is_caller, .states = &backtrace.states,
	                             .architecture = inspection->snapshot.architecture};
	if (registers->known)
		walk_stack(&inspection->walk_cache, &target, registers, &backtrace.physical);
	if (thread == inspection->snapshot.threads.items && inspection->snapshot.signal.number) {
		backtrace.signal = inspection->snapshot.signal;
		find_fault(target.architecture->signal_frame, &inspection->memory.memory, &backtrace);
	}
	if (backtrace.physical.frames.count)
		add_heap_frames(inspection, &backtrace);
	/* Only a whole stack shows where side frames join it. */
	backtrace.context = is_caller ? 0 : backtrace_thread_context(inspection, thread);
	add_side_frames(inspection, &backtrace);
	return backtrace;
}

struct backtrace backtrace_of_thread(struct inspection *inspection, const struct stopped_thread *thread)
{
	return backtrace_walk(inspection, thread, &thread->registers, false);
}

struct backtrace backtrace_of_context(struct inspection *inspection, uint64_t context)
{
	struct backtrace backtrace = {-1, "", context, .is_parked = true};
	add_side_frames(inspection, &backtrace);
	return backtrace;
}

static bool is_managed(const struct physical_frame *frame)
{
	return is_side_frame(frame) || frame->place.code ||
	       (frame->gap && frame->gap->runtime != RUNTIME_NATIVE);
}

void backtrace_name(struct inspection *inspection, struct backtrace *backtrace, bool managed_only)
{
	backtrace->frames.count = 0;
	vector_each (physical, &backtrace->physical.frames) {
		if (managed_only && !is_managed(physical))
			continue;
		bool was_interrupted = physical->depth && !physical->is_caller && !is_side_frame(physical);
		struct expansion expansion = symbolize(&inspection->symbolizer, physical);
		for (size_t i = 0; i < expansion.count; i++)
			vector_push(&backtrace->frames,
			            (struct backtrace_frame){expansion.frames[i], physical->depth,
			                                     physical->pc, was_interrupted && !i});
	}
}

void backtrace_free(struct backtrace *backtrace)
{
	vector_free(&backtrace->physical.frames);
	vector_free(&backtrace->states);
	vector_free(&backtrace->frames);
}

static void add_parked_fibers(struct inspection *inspection, struct backtraces *all)
{
	struct side_reader *reader = inspection->side;
	CLEANUP(int_map_free) struct int_map shown = {0}, owners = {0};
	for (size_t i = 0; i < all->count; i++) {
		if (!all->items[i].context)
			continue;
		struct context_identity running = reader->ops->identify(reader, all->items[i].context);
		int_map_set(&shown, running.stack, true);
		int_map_set(&owners, running.thread, i + 1);
	}
	const struct side_contexts *contexts = reader->ops->list_contexts(reader);
	vector_each (context, contexts) {
		struct context_identity found = reader->ops->identify(reader, *context);
		if (!found.stack || int_map_get(&shown, found.stack))
			continue;
		int_map_set(&shown, found.stack, true);
		uint64_t owner = int_map_get(&owners, found.thread);
		struct backtrace fiber = backtrace_of_context(inspection, *context);
		if (owner) {
			fiber.tid = all->items[owner - 1].tid;
			fiber.thread = all->items[owner - 1].thread;
		}
		if (fiber.physical.frames.count)
			vector_push(all, fiber);
		else
			backtrace_free(&fiber);
	}
}

static void add_parked_virtual_threads(struct inspection *inspection, struct backtraces *all)
{
	vector_each (note, &inspection->notes.all) {
		if ((*note)->tid || !(*note)->virtual_id)
			continue;
		struct backtrace parked = {-1, (*note)->virtual_name ?: "", .note = *note};
		add_heap_frames(inspection, &parked);
		parked.physical.end = parked.physical.frames.count ? END_ROOT : END_UNREADABLE;
		vector_push(all, parked);
	}
}

/* A live process runs on and changes its methods, so those are named before the slow native symbols are
 * read. */
struct backtraces backtraces_of_all(struct inspection *inspection)
{
	struct backtraces all = {0};
	vector_each (thread, &inspection->snapshot.threads) {
		vector_push(&all, backtrace_of_thread(inspection, thread));
		backtrace_name(inspection, vector_last(&all), true);
	}
	if (inspection->side)
		add_parked_fibers(inspection, &all);
	add_parked_virtual_threads(inspection, &all);
	vector_each (backtrace, &all)
		backtrace_name(inspection, backtrace, false);
	return all;
}

void backtraces_free(struct backtraces *backtraces)
{
	vector_each (backtrace, backtraces)
		backtrace_free(backtrace);
	vector_free(backtraces);
}
