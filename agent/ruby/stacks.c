#include "agent/ruby/stacks.h"

#include <string.h>
#include <unistd.h>

#include "agent/core/own_memory.h"
#include "agent/core/side_stacks/signals.h"
#include "agent/ruby/functions.h"
#include "agent/ruby/stack_labels.h"
#include "common/base/alloc.h"
#include "common/jit/stack_bases.h"
#include "common/vm/cruby/cruby_threads.h"
#include "jitstack/journal.h"

static struct stack_bases bases; /* Ruby 3.1 and 3.2 have them */
static _Atomic int32_t main_tid;

/* The detail is whether it holds labels. */
static const struct known_function *find_function(struct side_walk *walk, const struct cruby *vm,
                                                  const struct cruby_frame *frame)
{
	struct known_function *function =
		function_cache_find(&walk->functions, cruby_function_key(vm, frame));
	if (!function->id) {
		function->id = function_note(vm, frame, &walk->text, &walk->records);
		function->detail = !strcmp(buffer_string(&walk->text), LABEL_HOLDER);
	}
	return function;
}

/* Returns the set of labels that the frames hold. */
static uint32_t add_frames(struct side_walk *walk, struct cruby_frames frames)
{
	struct stack_labels labels;
	labels.count = 0;
	for (struct cruby_frame frame; side_walk_may_go_on(walk) && cruby_frames_next(&frames, &frame);) {
		const struct known_function *function = find_function(walk, frames.vm, &frame);
		if (function->detail && walk->stack.count)
			stack_labels_add(&labels, frames.vm, &frame);
		side_walk_add(walk, (struct walked_frame){function->id, cruby_current_line(frames.vm, &frame),
		                                          cruby_frame_flags(&frame)});
	}
	walk->stack.flags |= frames.next < frames.end ? JOURNAL_STACK_IS_CUT : 0;
	return stack_labels_set(&labels, frames.vm, &walk->text);
}

/* The stack is empty if `context` is 0. A main thread with no name goes by the process's title. */
static void journal_stack(struct side_walk *walk, const struct ruby_view *view, uint64_t context)
{
	struct cruby_frames frames = cruby_frames_of(&view->vm, context);
	stack_bases_put(&bases, &guarded_memory,
	                (struct thread_stacks){walk->stack.sp, frames.end, walk->thread_pointer},
	                &walk->records);
	uint32_t label_set = add_frames(walk, frames);
	walk->text.size = 0;
	if (!cruby_put_thread_name(&view->vm, cruby_context_thread(&view->vm, context), &walk->text) &&
	    walk->stack.tid == main_tid)
		cruby_put_process_title(&view->vm, view->host->initial_stack, &walk->text);
	side_walk_finish(walk, label_set, buffer_string(&walk->text));
}

void journal_ruby_stack(const struct ruby_host *host, const ucontext_t *interrupted, bool is_unpaired)
{
	CLEANUP(ruby_view_close) struct ruby_view view;
	ruby_view_open(&view, host, signals_catch_faults(interrupted));
	uint64_t context = ruby_context_at(&view, own_thread_pointer());
	struct side_walk *walk = context ? side_walk_of_self(interrupted, is_unpaired) : NULL;
	if (!walk)
		return;
	walk->stack.flags |= ruby_is_collecting(&view, context) ? JOURNAL_STACK_IS_COLLECTING : 0;
	journal_stack(walk, &view, context);
}

/* Ruby keeps a thread that has ended, for the next. Its empty stack keeps the wait from borrowing the last
 * one. */
enum blocked_state journal_blocked_stack(const struct ruby_host *host, const struct blocked_thread *thread)
{
	CLEANUP(signals_restore_mask) sigset_t mask = signals_unblock_faults();
	CLEANUP(ruby_view_close) struct ruby_view view;
	ruby_view_open(&view, host, signals_catch_faults(NULL));
	uint64_t context = ruby_context_at(&view, thread->thread_pointer);
	struct side_walk *walk = thread->pc ? side_walk_of_blocked(thread) : NULL;
	if (walk)
		journal_stack(walk, &view, context);
	if (!context)
		return BLOCKED_WITHOUT_SIDE_STACK;
	return host->knows_gvl && cruby_waits_for_gvl(&view.vm, cruby_context_thread(&view.vm, context))
	               ? BLOCKED_FOR_GLOBAL_LOCK
	               : BLOCKED_WITH_SIDE_STACK;
}

void stacks_forget(void)
{
	main_tid = getpid();
	side_walks_forget();
	stack_bases_forget(&bases);
}
