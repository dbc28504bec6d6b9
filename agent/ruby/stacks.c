#include "agent/ruby/stacks.h"

#include <pthread.h>
#include <signal.h>
#include <stdatomic.h>
#include <sys/syscall.h>
#include <unistd.h>

#include "agent/core/writer.h"
#include "agent/ruby/careful_memory.h"
#include "agent/ruby/functions.h"
#include "agent/ruby/signals.h"
#include "common/arch/host.h"
#include "common/base/alloc.h"
#include "common/base/hash.h"

/* Ruby's own limit is about 12,000 frames. Pages of a workspace that are never used take no memory. */
enum { MOST_FRAMES = 1 << 14, LARGEST_FRAME = 16, WORKSPACES = 64 };

/* At a high rate, walking a deep stack can take until the next sample is due, and the program would never
 * run. So walks get one part in so many of the time, of which they can save up a little. */
enum { TIME_SHARE = 2, MOST_WALKS_IN_A_ROW = 3 };
#define MOST_SAVED_TIME (20 * MILLISECOND)

static _Atomic uint64_t time_is_spent_until;
static atomic_uint walks_in_a_row;

/* The time that one walk may take. It is the thread's CPU time, so that losing the processor cuts no
 * stack. */
struct allowance {
	uint64_t cpu_end;
	uint64_t next_check; /* by the ordinary clock, which needs no system call */
};

static uint64_t thread_cpu_time(void)
{
	struct timespec now;
	clock_gettime(CLOCK_THREAD_CPUTIME_ID, &now);
	return now.tv_sec * SECOND + now.tv_nsec;
}

static uint64_t time_left(const struct allowance *allowance)
{
	uint64_t used = thread_cpu_time();
	return allowance->cpu_end - MIN(used, allowance->cpu_end);
}

static bool has_time_left(struct allowance *allowance)
{
	uint64_t now = clock_now();
	if (now >= allowance->next_check)
		allowance->next_check = now + time_left(allowance);
	return now < allowance->next_check;
}

static bool is_next_sample_due(void)
{
	sigset_t pending = {0}; /* the kernel sets only its first word */
	return !sigpending(&pending) && !sigisemptyset(&pending);
}

/* A signal stack is too small for this. */
static struct workspace {
	atomic_bool is_taken;
	uint8_t text[FUNCTION_TEXT_SIZE], methods[4 * FUNCTION_TEXT_SIZE],
		stack[(MOST_FRAMES + 4) * LARGEST_FRAME];
} workspaces[WORKSPACES];

/* False if it has left frames out. */
static bool put_frames(struct cruby_frames *frames, struct allowance *allowance, struct workspace *work,
                       struct buffer *stack)
{
	struct buffer text = buffer_over(work->text, sizeof(work->text));
	struct buffer methods = buffer_over(work->methods, sizeof(work->methods));
	struct cruby_frame frame, callee = {0};
	size_t count = 0;
	for (uint64_t id = 0;
	     count < MOST_FRAMES && has_time_left(allowance) && cruby_frames_next(frames, &frame);
	     count++, callee = frame) {
		if (frame.body != callee.body || frame.method_entry != callee.method_entry)
			id = function_note(frames->vm, &frame, &text, &methods);
		buffer_put_u8(stack, cruby_frame_flags(&frame));
		buffer_put_uleb(stack, id);
		buffer_put_uleb(stack, cruby_current_line(frames->vm, &frame));
		if (methods.capacity - methods.size < 2 * (size_t)FUNCTION_TEXT_SIZE)
			writer_journal_from_handler(&methods);
	}
	writer_journal_from_handler(&methods);
	return frames->next >= frames->end;
}

static void journal_frames(struct cruby_frames *frames, const ucontext_t *context, bool is_unpaired,
                           struct workspace *work)
{
	struct buffer stack = buffer_over(work->stack, sizeof(work->stack));
	uint64_t now = clock_now(), spent_until = time_is_spent_until;
	uint64_t saved = now > spent_until ? MIN((now - spent_until) / TIME_SHARE, MOST_SAVED_TIME) : 0;
	struct allowance allowance = {thread_cpu_time() + saved, now + saved};
	size_t start = record_begin(&stack, JOURNAL_STACK, now);
	buffer_put_u32(&stack, syscall(SYS_gettid));
	buffer_put_u64(&stack, context_pc(context));
	buffer_put_u64(&stack, context_sp(context));
	size_t flags_at = stack.size;
	buffer_put_u8(&stack, 0);
	buffer_put_u32(&stack, 0);
	size_t frames_at = stack.size;
	uint8_t flags = (put_frames(frames, &allowance, work, &stack) ? 0 : JOURNAL_STACK_IS_CUT) |
	                (is_unpaired ? JOURNAL_STACK_IS_UNPAIRED : 0);
	buffer_patch(&stack, flags_at, &flags, sizeof(flags));
	buffer_patch_u32(&stack, frames_at - sizeof(uint32_t), stack.size - frames_at);
	record_end(&stack, start);
	writer_journal_from_handler(&stack);
	/* Time is saved up also while the thread waits for a processor. On a busy machine it would therefore
	 * never run out, and one walk would follow another. Two or three may do so by chance. */
	walks_in_a_row = is_next_sample_due() ? walks_in_a_row + 1 : 0;
	uint64_t left = walks_in_a_row > MOST_WALKS_IN_A_ROW ? 0 : time_left(&allowance);
	time_is_spent_until = left ? now - left * TIME_SHARE : clock_now();
}

/* Ruby 3.1 and 3.2 put a thread's VM stack, of a megabyte, on its machine stack, so that no copy reaches the
 * frames that started the thread. Those never change, and threads that reuse a stack have the same ones. */
enum { BASE_SIZE = 2048, LARGEST_THREAD_STORAGE = 1 << 20, BASE_SLOTS = 1024 };

static _Atomic uint64_t journalled_bases[BASE_SLOTS];

static void journal_stack_base(const struct cruby_frames *frames, const ucontext_t *context,
                               struct workspace *work)
{
	/* A thread's local storage and its descriptor lie right above its stack. */
	uint64_t start = frames->end, room = (uintptr_t)pthread_self() - start, size = MIN(room, BASE_SIZE);
	if (start < context_sp(context) || room > LARGEST_THREAD_STORAGE ||
	    atomic_exchange(&journalled_bases[hash_word(start) % BASE_SLOTS], start) == start)
		return;
	struct buffer record = buffer_over(work->stack, sizeof(work->stack));
	size_t record_start = record_begin(&record, JOURNAL_STACK_BASE, clock_now());
	buffer_put_u64(&record, start);
	buffer_put_u32(&record, size);
	if (!memory_read(frames->vm->memory, start, buffer_extend(&record, size), size))
		return;
	record_end(&record, record_start);
	writer_journal_from_handler(&record);
}

void journal_ruby_stack(const struct ruby_host *host, const ucontext_t *context, bool is_unpaired)
{
	struct careful_reader reader = careful_reader_open(signals_catch_faults(context));
	struct memory memory = careful_memory(&reader);
	struct cruby vm = host->vm;
	vm.memory = &memory;
	struct cruby_frames frames = ruby_current_frames(host, &vm);
	for (size_t i = 0; frames.end && writer_is_active() && i < WORKSPACES; i++) {
		if (atomic_exchange(&workspaces[i].is_taken, true))
			continue;
		journal_frames(&frames, context, is_unpaired, &workspaces[i]);
		journal_stack_base(&frames, context, &workspaces[i]);
		workspaces[i].is_taken = false;
		break;
	}
	careful_reader_close(&reader);
}

void stacks_forget(void)
{
	functions_forget();
	for (size_t i = 0; i < BASE_SLOTS; i++)
		journalled_bases[i] = 0;
}

void stacks_note_fork(void)
{
	for (size_t i = 0; i < WORKSPACES; i++)
		if (workspaces[i].is_taken)
			workspaces[i].is_taken = false;
}
