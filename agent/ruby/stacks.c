#include "agent/ruby/stacks.h"

#include <stdatomic.h>
#include <sys/syscall.h>
#include <unistd.h>

#include "agent/core/writer.h"
#include "agent/ruby/functions.h"
#include "agent/ruby/signals.h"
#include "agent/ruby/stack_labels.h"
#include "agent/ruby/thread_state.h"
#include "agent/ruby/walk_time.h"
#include "common/arch/host.h"
#include "common/base/alloc.h"
#include "common/jit/shared_frames.h"
#include "common/jit/stack_bases.h"
#include "common/vm/cruby/cruby_threads.h"

/* Ruby's own limit is about 12,000 frames. Pages of a workspace that are never used take no memory. */
enum { MOST_FRAMES = 1 << 14, WORKSPACES = 64, FRAMES_PER_TIME_CHECK = 16 };

/* A signal stack is too small for this. */
static struct workspace {
	atomic_bool is_taken;
	uint8_t text[4 * FUNCTION_TEXT_SIZE], records[4 * FUNCTION_TEXT_SIZE];
	struct function_cache functions;
	struct stack_labels labels;
	struct walked_frame frames[MOST_FRAMES];
} workspaces[WORKSPACES];

static struct shared_frames shared_frames;
static struct stack_bases bases; /* Ruby 3.1 and 3.2 have them */

/* A thread, and where its machine stack stands. */
struct subject {
	int32_t tid;
	uint64_t thread_pointer, pc, sp;
	uint8_t flags;          /* enum journal_stack_flag */
	struct walk_time *time; /* NULL if the walk takes no time from the program */
};

static bool has_time_left(const struct subject *subject, size_t frames_done)
{
	return !subject->time || frames_done % FRAMES_PER_TIME_CHECK || walk_time_is_left(subject->time);
}

/* Returns the number of frames. */
static size_t walk(struct cruby_frames *frames, const struct subject *subject, struct workspace *work,
                   struct buffer *records)
{
	struct buffer text = buffer_over(work->text, sizeof(work->text));
	size_t count = 0;
	work->labels.count = 0;
	for (struct cruby_frame frame;
	     count < MOST_FRAMES && has_time_left(subject, count) && cruby_frames_next(frames, &frame);) {
		struct known_function function =
			function_find(&work->functions, frames->vm, &frame, &text, records);
		if (function.holds_labels && count)
			stack_labels_add(&work->labels, frames->vm, &frame);
		work->frames[count++] = (struct walked_frame){
			function.id, cruby_current_line(frames->vm, &frame), cruby_frame_flags(&frame)};
		if (records->size > records->capacity / 2)
			writer_journal_from_handler(records);
	}
	return count;
}

static void put_stack(struct cruby_frames frames, const struct subject *subject, struct workspace *work,
                      struct buffer *records)
{
	struct walked_stack stack = {subject->tid, clock_now(),    subject->pc,
	                             subject->sp,  subject->flags, work->frames};
	stack.count = walk(&frames, subject, work, records);
	stack.flags |= frames.next < frames.end ? JOURNAL_STACK_IS_CUT : 0;
	shared_frames_put_stack(&shared_frames, &stack, records, writer_journal_from_handler);
}

static struct workspace *take_workspace(void)
{
	for (struct workspace *work = workspaces; work < workspaces + WORKSPACES; work++)
		if (!atomic_exchange(&work->is_taken, true))
			return work;
	return NULL;
}

/* The stack is empty if `context` is 0. */
static void journal_stack(const struct ruby_view *view, struct subject subject, uint64_t context)
{
	struct workspace *work = writer_is_active() ? take_workspace() : NULL;
	if (!work)
		return;
	struct buffer text = buffer_over(work->text, sizeof(work->text));
	struct buffer records = buffer_over(work->records, sizeof(work->records));
	struct cruby_frames frames = cruby_frames_of(&view->vm, context);
	uint64_t thread = cruby_context_thread(&view->vm, context);
	stack_bases_put(&bases, view->vm.memory,
	                (struct thread_stacks){subject.sp, frames.end, subject.thread_pointer}, &records);
	put_stack(frames, &subject, work, &records);
	struct thread_state state = {subject.tid, thread, stack_labels_set(&work->labels, &view->vm, &text)};
	thread_state_note(view, state, &text, &records);
	writer_journal_from_handler(&records);
	work->is_taken = false;
}

void journal_ruby_stack(const struct ruby_host *host, const ucontext_t *interrupted, bool is_unpaired)
{
	CLEANUP(ruby_view_close) struct ruby_view view;
	ruby_view_open(&view, host, signals_catch_faults(interrupted));
	uint64_t context = ruby_context_at(&view, own_thread_pointer());
	if (!context)
		return;
	struct walk_time time = walk_time_begin();
	struct subject self = {(int32_t)syscall(SYS_gettid),
	                       own_thread_pointer(),
	                       context_pc(interrupted),
	                       context_sp(interrupted),
	                       is_unpaired ? JOURNAL_STACK_IS_UNPAIRED : 0,
	                       &time};
	self.flags |= ruby_is_collecting(&view, context) ? JOURNAL_STACK_IS_COLLECTING : 0;
	journal_stack(&view, self, context);
	walk_time_end(&time);
}

/* Ruby keeps a thread that has ended, for the next. Its empty stack keeps the wait from borrowing the last
 * one. */
enum blocked_state journal_blocked_stack(const struct ruby_host *host, const struct blocked_thread *thread)
{
	CLEANUP(signals_restore_mask) sigset_t mask = signals_unblock_faults();
	CLEANUP(ruby_view_close) struct ruby_view view;
	ruby_view_open(&view, host, signals_catch_faults(NULL));
	uint64_t context = ruby_context_at(&view, thread->thread_pointer);
	if (thread->pc)
		journal_stack(&view,
		              (struct subject){thread->tid, thread->thread_pointer, thread->pc, thread->sp},
		              context);
	if (!context)
		return BLOCKED_WITHOUT_SIDE_STACK;
	return host->knows_gvl && cruby_waits_for_gvl(&view.vm, cruby_context_thread(&view.vm, context))
	               ? BLOCKED_FOR_GLOBAL_LOCK
	               : BLOCKED_WITH_SIDE_STACK;
}

void stacks_forget(void)
{
	functions_forget();
	shared_frames_forget(&shared_frames);
	thread_states_forget();
	stack_bases_forget(&bases);
}

void stacks_note_fork(void)
{
	for (size_t i = 0; i < WORKSPACES; i++)
		if (workspaces[i].is_taken)
			workspaces[i].is_taken = false;
}
