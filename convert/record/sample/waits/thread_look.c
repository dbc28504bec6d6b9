/* The half of watched_thread.h that reads /proc. */
#include <stdio.h>

#include "common/base/clock.h"
#include "common/base/text.h"
#include "common/control/deep_copies.h"
#include "convert/read/proc.h"
#include "convert/record/sample/waits/watched_thread.h"
#include "convert/record/store/made_records.h"

/* A wait that is hardly longer than a copy takes would never be seen, and so get none of the unseen time. So
 * if the thread wakes during the copy, another wait at the same place may stand in for the one that was
 * found. */
enum { MOST_ATTEMPTS = 16 };
#define LONGEST_ATTEMPTS (150 * MICROSECOND)

/* Call once the thread is blocked, by when it has named itself. */
static void identify(struct watched_thread *thread)
{
	struct proc_status status;
	if (thread->own_tid || !proc_read_status(thread->probe.tid, &status))
		return;
	thread->own_tid = status.own_pid;
	thread->is_agent = text_equal(status.name, AGENT_THREAD_NAME);
}

static bool has_not_run(const struct watched_thread *thread, struct look *look)
{
	uint64_t turns = look->counters.turns;
	return thread_probe_count(&thread->probe, &look->counters) && look->counters.turns == turns;
}

/* Has the agent journal the side stack, if there is one. False if the thread has run meanwhile. */
static bool ask_agent(struct watched_thread *thread, struct look *look, struct tick *tick)
{
	if (!thread->process->agent.is_open || thread->is_agent)
		return true;
	struct blocked_question question = {look->place.pc, look->place.sp, thread->own_tid};
	tick->cost += COST_OF_SIDE_STACK;
	if (!agent_line_ask(&thread->process->agent, &question, 1))
		return false;
	look->state = question.state;
	return question.state == BLOCKED_WITHOUT_SIDE_STACK || has_not_run(thread, look);
}

static size_t copy_part(const struct watched_thread *thread, uint64_t sp, size_t offset, size_t size,
                        struct tick *tick)
{
	vector_reserve(&tick->stack, offset + size);
	size_t copied = thread_probe_copy(&thread->probe, sp + offset, tick->stack.items + offset, size);
	tick->cost += copied / 1024 * COST_OF_KILOBYTE;
	return copied;
}

/* A stack ends at its thread's descriptor, or at a page that cannot be read. */
static size_t copy_to_unknown_end(const struct watched_thread *thread, uint64_t sp, struct tick *tick)
{
	size_t size = 0;
	for (size_t part = SAMPLE_STACK_LIMIT; size < DEEPEST_STACK; part = MIN(size, DEEPEST_STACK - size)) {
		size_t wanted = size + part;
		size += copy_part(thread, sp, size, part, tick);
		size = size_of_own_stack(tick->stack.items, size, sp);
		if (size < wanted)
			break;
	}
	return size;
}

/* A runtime may keep a thread's side stack, of a megabyte, on its machine stack. Its agent then journals what
 * lies beyond. */
static size_t copy_to_end(struct watched_thread *thread, uint64_t sp, struct tick *tick)
{
	enum { LARGE_SIDE_STACK = 1 << 20 };
	size_t size = thread->stack_end - sp;
	if (!size || size > DEEPEST_STACK) {
		size = copy_to_unknown_end(thread, sp, tick);
		thread->stack_end = sp + size;
		return size;
	}
	bool has_side_stack = thread->process->agent.is_open && size >= LARGE_SIDE_STACK;
	return copy_part(thread, sp, 0, has_side_stack ? SAMPLE_STACK_LIMIT : size, tick);
}

static bool try_to_copy(struct watched_thread *thread, struct look *look, struct tick *tick)
{
	look->stack_size = copy_to_end(thread, look->place.sp, tick);
	look->time = clock_now();
	return look->stack_size && has_not_run(thread, look) && ask_agent(thread, look, tick);
}

static void copy_stack(struct watched_thread *thread, struct look *look, struct tick *tick)
{
	AUTO_CLOSE int fd = thread_probe_open_place(&thread->probe);
	if (!thread_probe_count(&thread->probe, &look->counters) || !thread_probe_place(fd, &look->place))
		return;
	struct blocked_place found = look->place;
	identify(thread);
	uint64_t deadline = clock_now() + LONGEST_ATTEMPTS;
	tick->cost += COST_OF_COPY;
	for (int attempt = 1; !try_to_copy(thread, look, tick);) {
		do {
			if (++attempt > MOST_ATTEMPTS || clock_now() > deadline ||
			    !thread_probe_count(&thread->probe, &look->counters))
				return;
		} while (!thread_probe_place(fd, &look->place) || look->place.sp != found.sp ||
		         look->place.pc != found.pc);
	}
	look->stack = xmemdup(tick->stack.items, look->stack_size);
}

/* For want of switches. A thread that is neither running nor blocked has been preempted or woken. */
static void read_status(struct watched_thread *thread, struct look *look, struct tick *tick)
{
	const struct look *last = &thread->last_status;
	struct proc_status status;
	if (!proc_read_status(thread->probe.tid, &status) || status.state == 'Z' || status.state == 'X') {
		look->has_ended = true;
		return;
	}
	tick->cost += COST_OF_STATUS;
	snprintf(look->name, sizeof(look->name), "%.*s", (int)sizeof(look->name) - 1, status.name);
	look->has_status = true;
	look->blocks = status.blocks;
	look->preemptions = status.preemptions;
	look->is_running = look->counters.turns != status.blocks + status.preemptions;
	bool is_woken =
		!look->is_running && look->blocks > last->blocks && look->preemptions == last->preemptions;
	look->is_blocked = status.state != 'R' || is_woken;
}

/* A thread that has gone from one wait to the next in a single turn has not been preempted. An agent's own
 * thread is taken to do just that. */
static bool infer_status(const struct watched_thread *thread, struct look *look)
{
	const struct look *last = &thread->last_status;
	uint64_t turns = look->counters.turns - last->counters.turns;
	if (!last->is_blocked || !((look->stack && turns == 1) || thread->agents_stack.slot != SLOT_NONE))
		return false;
	look->has_status = look->is_blocked = true;
	look->blocks = last->blocks + turns;
	look->preemptions = last->preemptions;
	return true;
}

void watched_thread_look(struct watched_thread *thread, struct tick *tick)
{
	struct look *look = &thread->look;
	*look = (struct look){0};
	look->has_ended =
		thread->process->is_released || !thread_probe_count(&thread->probe, &look->counters);
	bool has_run = !thread->has_account || look->counters.turns != thread->account.counters.turns ||
	               (tick->has_switches ? thread->switches.first || thread->switches.state == SWITCH_LOSS
	                                   : thread->last_status.is_running);
	bool lacks_stack = has_run || wait_account_lacks_stack(&thread->account) || thread->wants_new_stack;
	if (!look->has_ended && lacks_stack && tick->may_copy && thread->agents_stack.slot == SLOT_NONE)
		copy_stack(thread, look, tick);
	if (!look->stack)
		look->time = clock_now();
	if (!look->has_ended && has_run &&
	    (tick->has_switches ? thread->switches.state == SWITCH_LOSS : !infer_status(thread, look)))
		read_status(thread, look, tick);
	tick->cost += COST_OF_LOOK;
}
