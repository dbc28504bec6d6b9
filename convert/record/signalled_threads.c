#include "convert/record/signalled_threads.h"

#include <errno.h>
#include <fcntl.h>

#include "common/base/clock.h"
#include "common/control/message.h"
#include "convert/record/event.h"

struct signalled_thread {
	int32_t pid, tid;
	struct thread_events events;
	uint64_t from, until;
	bool has_short_period;
	bool is_drained; /* a whole pass over the rings has followed its end */
};

void signalled_init(struct signalled_threads *signalled, const struct perf_event_attr *ordinary,
                    const struct rings *rings, const struct fine_sampling *fine)
{
	struct perf_event_attr *attr = &signalled->attr;
	*signalled = (struct signalled_threads){*ordinary, rings, fine};
	attr->inherit = false;
	attr->disabled = attr->exclude_kernel = true;
	/* Before Linux 5.13, a new program gets signals until we have read of its exec, and ignores them. */
	attr->remove_on_exec = true;
	attr->remove_on_exec = event_is_accepted(attr, 0);
}

static bool send_signals(const struct thread_events *events, int32_t tid)
{
	/* The signal must be chosen first: the default one, SIGIO, ends a process. */
	vector_each (event, events)
		if (fcntl(event->fd, F_SETSIG, SAMPLE_SIGNAL) ||
		    fcntl(event->fd, F_SETOWN_EX, &(struct f_owner_ex){F_OWNER_TID, tid}) ||
		    fcntl(event->fd, F_SETFL, O_ASYNC))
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

static void add_thread(struct signalled_threads *signalled, int32_t pid, int32_t tid)
{
	struct signalled_thread *known = int_map_get_pointer(&signalled->threads, tid);
	struct signalled_thread thread = {pid, tid, .until = UINT64_MAX};
	struct perf_event_attr attr = signalled->attr;
	if (known && known->until == UINT64_MAX)
		return;
	if (known)
		forget(signalled, known);
	if (signalled->fine->ordinary_period) {
		attr.freq = false;
		attr.sample_period = fine_sampling_period(signalled->fine, 0);
		thread.has_short_period = attr.sample_period != signalled->fine->ordinary_period;
	}
	if (!thread_events_open(&thread.events, &attr, tid, signalled->rings) ||
	    !send_signals(&thread.events, tid)) {
		signalled->failure = errno;
		thread_events_close(&thread.events);
	}
	if (!thread.events.count)
		return;
	thread.from = clock_now();
	thread_events_enable(&thread.events, true);
	int_map_set_pointer(&signalled->threads, tid, xmemdup(&thread, sizeof(thread)));
}

void signalled_add_process(struct signalled_threads *signalled, int32_t pid)
{
	CLEANUP(id_list_free) struct id_list threads = proc_threads(pid);
	int_map_set(&signalled->processes, pid, 1);
	vector_each (tid, &threads)
		add_thread(signalled, pid, *tid);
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
	if (!int_map_get(&signalled->processes, pid))
		return;
	int_map_set(&signalled->processes, pid, 0);
	int_map_each (struct signalled_thread, thread, &signalled->threads)
		if (thread->pid == pid)
			end_events(thread);
}

void signalled_note_fork(struct signalled_threads *signalled, const struct perf_task *task)
{
	if (int_map_get(&signalled->processes, task->pid))
		add_thread(signalled, task->pid, task->tid);
}

void signalled_note_exit(struct signalled_threads *signalled, int32_t tid)
{
	end_events(int_map_get_pointer(&signalled->threads, tid));
}

bool signalled_supersede(const struct signalled_threads *signalled, const struct perf_sample *sample)
{
	const struct signalled_thread *thread = int_map_get_pointer(&signalled->threads, sample->tid);
	return thread && sample->time >= thread->from && sample->time < thread->until &&
	       !thread_events_have(&thread->events, sample->id);
}

static void adapt_period(const struct fine_sampling *fine, struct signalled_thread *thread, uint64_t age)
{
	uint64_t period = fine_sampling_period(fine, age);
	if (thread->has_short_period == (period != fine->ordinary_period))
		return;
	thread->has_short_period = !thread->has_short_period;
	thread_events_set_period(&thread->events, period);
}

void signalled_update(struct signalled_threads *signalled, const struct ledger *ledger)
{
	VECTOR(struct signalled_thread *) drained = {0};
	int_map_each (struct signalled_thread, thread, &signalled->threads) {
		if (thread->until == UINT64_MAX)
			adapt_period(signalled->fine, thread, ledger_age(ledger, thread->tid));
		else if (thread->is_drained)
			vector_push(&drained, thread);
		else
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
	int_map_free(&signalled->processes);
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
