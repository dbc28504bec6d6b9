#include "convert/record/sample/signalled_threads.h"

#include <errno.h>

#include "common/base/clock.h"
#include "common/control/message.h"
#include "convert/io/file.h"
#include "convert/read/proc.h"
#include "convert/record/event.h"

#define AGE_FOR_EVENTS (25 * MILLISECOND)

struct signalled_thread {
	int32_t pid, tid;
	enum { THREAD_YOUNG, THREAD_SIGNALLED, THREAD_LEFT_ALONE } state;
	struct thread_events events;
	uint64_t from, until; /* of its events */
	bool is_drained;      /* a whole pass over the rings has followed its end */
};

void signalled_init(struct signalled_threads *signalled, const struct perf_event_attr *ordinary,
                    const struct rings *rings, const struct ledger *ledger)
{
	struct perf_event_attr *attr = &signalled->attr;
	*signalled = (struct signalled_threads){*ordinary, rings, ledger};
	attr->inherit = false;
	attr->disabled = attr->exclude_kernel = true;
	/* Before Linux 5.13, a new program gets signals until we have read of its exec, and ignores them. */
	attr->remove_on_exec = true;
	attr->remove_on_exec = event_is_accepted(attr, 0);
}

static bool send_signals(const struct thread_events *events, int32_t tid)
{
	vector_each (event, events)
		if (!event_send_signals(event->fd, tid))
			return errno == ESRCH;
	return true;
}

static void forget(struct signalled_threads *signalled, struct signalled_thread *thread)
{
	int_map_set(&signalled->threads, thread->tid, 0);
	signalled->lost_by_ended += thread_events_lost(&thread->events);
	thread_events_close(&thread->events);
	free(thread);
}

/* A thread that gets no events is still sampled by its timer, so it can do without them when descriptors run
 * short. */
static void open_events(struct signalled_threads *signalled, struct signalled_thread *thread)
{
	bool has_timers = signalled_has_timers(signalled, thread->pid);
	bool opened = thread_events_open(&thread->events, &signalled->attr, thread->tid, signalled->rings) &&
	              send_signals(&thread->events, thread->tid);
	if (!opened && !has_timers && int_map_get(&signalled->processes, thread->pid))
		signalled->failure = errno;
	if (!opened ||
	    (has_timers && thread->events.count && descriptor_is_scarce(vector_last(&thread->events)->fd))) {
		thread_events_close(&thread->events);
		thread->state = THREAD_LEFT_ALONE;
		return;
	}
	thread->state = THREAD_SIGNALLED;
	thread->from = clock_now();
	thread_events_enable(&thread->events, true);
}

void signalled_add_thread(struct signalled_threads *signalled, int32_t pid, int32_t tid)
{
	struct signalled_thread *thread = int_map_get_pointer(&signalled->threads, tid);
	if (thread && thread->until == UINT64_MAX)
		return;
	if (thread)
		forget(signalled, thread);
	thread = xmemdup(&(struct signalled_thread){pid, tid, .until = UINT64_MAX}, sizeof(*thread));
	int_map_set_pointer(&signalled->threads, tid, thread);
	if (!signalled_has_timers(signalled, pid))
		open_events(signalled, thread);
}

void signalled_add_process(struct signalled_threads *signalled, int32_t pid, uint64_t time)
{
	CLEANUP(id_list_free) struct id_list threads = proc_threads(pid);
	int_map_set(&signalled->processes, pid, time);
	vector_each (tid, &threads)
		signalled_add_thread(signalled, pid, *tid);
}

static void end_events(struct signalled_thread *thread)
{
	if (!thread || thread->until != UINT64_MAX)
		return;
	thread_events_enable(&thread->events, false);
	thread->until = clock_now();
}

void signalled_remove_process(struct signalled_threads *signalled, int32_t pid)
{
	int_map_set(&signalled->processes, pid, 0);
	int_map_each (struct signalled_thread, thread, &signalled->threads)
		if (thread->pid == pid)
			end_events(thread);
}

void signalled_note_fork(struct signalled_threads *signalled, const struct task *task)
{
	if (int_map_get(&signalled->processes, task->pid))
		signalled_add_thread(signalled, task->pid, task->tid);
}

void signalled_note_exit(struct signalled_threads *signalled, int32_t tid)
{
	end_events(int_map_get_pointer(&signalled->threads, tid));
}

bool signalled_at(const struct signalled_threads *signalled, int32_t tid, uint64_t time)
{
	const struct signalled_thread *thread = int_map_get_pointer(&signalled->threads, tid);
	return thread && thread->state == THREAD_SIGNALLED && time >= thread->from && time < thread->until;
}

bool signalled_has_timers(const struct signalled_threads *signalled, int32_t pid)
{
	return int_map_get(&signalled->processes, pid) && ledger_has_timers(signalled->ledger, pid);
}

bool signalled_own(const struct signalled_threads *signalled, const struct perf_sample *sample)
{
	const struct signalled_thread *thread = int_map_get_pointer(&signalled->threads, sample->tid);
	return thread && thread_events_have(&thread->events, sample->id);
}

bool signalled_supersede(const struct signalled_threads *signalled, const struct perf_sample *sample)
{
	if (signalled_own(signalled, sample))
		return false;
	return signalled_at(signalled, sample->tid, sample->time) ||
	       (signalled_has_timers(signalled, sample->pid) &&
	        sample->time >= int_map_get(&signalled->processes, sample->pid));
}

void signalled_update(struct signalled_threads *signalled)
{
	VECTOR(struct signalled_thread *) drained = {0};
	int_map_each (struct signalled_thread, thread, &signalled->threads) {
		if (thread->until == UINT64_MAX && thread->state == THREAD_YOUNG &&
		    ledger_age(signalled->ledger, thread->tid) >= AGE_FOR_EVENTS)
			open_events(signalled, thread);
		if (thread->until == UINT64_MAX)
			continue;
		if (thread->is_drained)
			vector_push(&drained, thread);
		thread->is_drained = true;
	}
	vector_each (thread, &drained)
		forget(signalled, *thread);
	vector_free(&drained);
}

uint64_t signalled_lost(const struct signalled_threads *signalled)
{
	uint64_t lost = signalled->lost_by_ended;
	int_map_each (struct signalled_thread, thread, &signalled->threads)
		lost += thread_events_lost(&thread->events);
	return lost;
}

void signalled_stop(struct signalled_threads *signalled)
{
	int_map_each (struct signalled_thread, thread, &signalled->threads)
		end_events(thread);
}

void signalled_free(struct signalled_threads *signalled)
{
	int_map_each (struct signalled_thread, thread, &signalled->threads)
		thread_events_close(&thread->events);
	int_map_free_pointers(&signalled->threads, free);
	int_map_free(&signalled->processes);
}
