#include "convert/backtrace/backtrace.h"

#include "convert/backtrace/faults.h"

static void add_ruby_frames(struct inspection *inspection, struct backtrace *backtrace)
{
	struct ruby_stack ruby = {0};
	ruby_read_stack(&inspection->ruby, backtrace->ruby_context, &ruby);
	if (ruby.frames.count)
		interleave(&inspection->interleaver,
		           process_locate(inspection->process, inspection->ruby.eval_main), &ruby,
		           &backtrace->physical);
	vector_free(&ruby.frames);
}

struct backtrace backtrace_walk(struct inspection *inspection, const struct stopped_thread *thread,
                                const struct registers *registers, bool is_caller)
{
	struct backtrace backtrace = {thread->tid, thread->name, .physical.end = END_UNREADABLE};
	struct walk_target target = {inspection->process, &inspection->memory.memory,
	                             .starts_at_caller = is_caller, .states = &backtrace.states,
	                             .architecture = architecture_default()};
	if (registers->known)
		walk_stack(&inspection->walk_cache, &target, registers, &backtrace.physical);
	if (thread == inspection->snapshot.threads.items && inspection->snapshot.signal.number) {
		backtrace.signal = inspection->snapshot.signal;
		find_fault(&inspection->memory.memory, &backtrace);
	}
	/* Only a whole stack shows where Ruby's frames go. */
	backtrace.ruby_context = is_caller ? 0 : ruby_context_of(&inspection->ruby, thread);
	add_ruby_frames(inspection, &backtrace);
	return backtrace;
}

struct backtrace backtrace_of_thread(struct inspection *inspection, const struct stopped_thread *thread)
{
	struct registers registers =
		thread->has_registers ? registers_from_status(architecture_default(), thread->registers)
				      : (struct registers){0};
	return backtrace_walk(inspection, thread, &registers, false);
}

struct backtrace backtrace_of_ruby_context(struct inspection *inspection, uint64_t context)
{
	struct backtrace backtrace = {-1, "", context, .is_parked = true};
	add_ruby_frames(inspection, &backtrace);
	return backtrace;
}

static bool is_managed(const struct physical_frame *frame)
{
	return frame->ruby.is_frame || frame->place.code ||
	       (frame->gap && frame->gap->runtime != RUNTIME_NATIVE);
}

void backtrace_name(struct inspection *inspection, struct backtrace *backtrace, bool managed_only)
{
	backtrace->frames.count = 0;
	vector_each (physical, &backtrace->physical.frames) {
		if (managed_only && !is_managed(physical))
			continue;
		bool was_interrupted = physical->depth && !physical->is_caller && !physical->ruby.is_frame;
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
	const struct cruby *vm = &inspection->ruby.vm;
	CLEANUP(int_map_free) struct int_map shown = {0}, owners = {0};
	for (size_t i = 0; i < all->count; i++) {
		if (!all->items[i].ruby_context)
			continue;
		int_map_set(&shown, cruby_frames_of(vm, all->items[i].ruby_context).end, true);
		int_map_set(&owners, cruby_context_thread(vm, all->items[i].ruby_context), i + 1);
	}
	ruby_contexts_search(&inspection->ruby);
	vector_each (context, &inspection->ruby.found) {
		uint64_t stack = cruby_frames_of(vm, *context).end,
			 owner = int_map_get(&owners, cruby_context_thread(vm, *context));
		if (!stack || int_map_get(&shown, stack))
			continue;
		int_map_set(&shown, stack, true);
		struct backtrace fiber = backtrace_of_ruby_context(inspection, *context);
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

/* A live process runs on and changes its methods, so those are named before the slow native symbols are
 * read. */
struct backtraces backtraces_of_all(struct inspection *inspection)
{
	struct backtraces all = {0};
	vector_each (thread, &inspection->snapshot.threads) {
		vector_push(&all, backtrace_of_thread(inspection, thread));
		backtrace_name(inspection, vector_last(&all), true);
	}
	add_parked_fibers(inspection, &all);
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
