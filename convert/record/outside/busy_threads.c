#include "convert/record/outside/busy_threads.h"

#include <sys/stat.h>

#include "common/base/clock.h"

#define PROMPT_STOP (300 * MICROSECOND)
#define DELICATE_TIME (10 * SECOND)

/* A thread that runs in short bursts is seldom found running, and each of its samples stands for several. */
enum { MOST_INTERVALS_PER_SAMPLE = 8 };

/* A thread that has started since the last listing has all of its CPU time still to be sampled. */
static void add_thread(struct busy_threads *threads, int32_t tid, bool is_first_listing)
{
	struct outside_thread thread = {.first_seen = is_first_listing ? 0 : clock_now()};
	struct proc_status status;
	if (!thread_probe_open(&thread.probe, threads->pid, tid) || !proc_read_status(tid, &status)) {
		thread_probe_close(&thread.probe);
		return;
	}
	if (is_first_listing && thread_probe_count(&thread.probe, &thread.counters)) {
		thread.sampled_time = thread.fair_time = thread.counters.cpu_time;
		thread.was_runnable = true;
	}
	thread.own_tid = status.own_pid;
	struct outside_thread *added = xmemdup(&thread, sizeof(thread));
	int_map_set_pointer(&threads->by_tid, tid, added);
	int_map_set_pointer(&threads->by_own_tid, thread.own_tid, added);
	threads->has_new_threads = true;
}

static void remove_ended(struct busy_threads *threads, const struct id_list *living)
{
	CLEANUP(int_map_free) struct int_map is_living = {0};
	CLEANUP(id_list_free) struct id_list ended = {0};
	vector_each (tid, living)
		int_map_set(&is_living, *tid, true);
	int_map_each (struct outside_thread, thread, &threads->by_tid)
		if (!int_map_get(&is_living, thread->probe.tid))
			vector_push(&ended, thread->probe.tid);
	vector_each (tid, &ended) {
		struct outside_thread *thread = int_map_get_pointer(&threads->by_tid, *tid);
		int_map_set(&threads->by_tid, *tid, 0);
		int_map_set(&threads->by_own_tid, thread->own_tid, 0);
		thread_probe_close(&thread->probe);
		free(thread);
	}
}

/* The directory has a link for each thread, beside its own two. */
static size_t count_threads(int32_t pid)
{
	AUTO_FREE char *path = xformat("/proc/%d/task", pid);
	struct stat tasks;
	return stat(path, &tasks) ? 0 : tasks.st_nlink - 2;
}

bool busy_threads_update(struct busy_threads *threads)
{
	if (threads->must_list || count_threads(threads->pid) != threads->by_tid.count) {
		CLEANUP(id_list_free) struct id_list living = proc_threads(threads->pid);
		bool is_first = !threads->by_tid.count;
		remove_ended(threads, &living);
		vector_each (tid, &living)
			if (!int_map_get(&threads->by_tid, *tid))
				add_thread(threads, *tid, is_first);
	}
	threads->must_list = false;
	return threads->by_tid.count;
}

struct outside_thread *busy_threads_find_own(struct busy_threads *threads, int32_t own_tid)
{
	threads->must_list |= !int_map_get(&threads->by_own_tid, own_tid);
	if (threads->must_list)
		busy_threads_update(threads);
	return int_map_get_pointer(&threads->by_own_tid, own_tid);
}

static bool is_blocked(struct outside_thread *thread)
{
	AUTO_CLOSE int fd = thread_probe_open_place(&thread->probe);
	struct blocked_place place;
	if (!thread_probe_place(fd, &place))
		return false;
	thread->was_seen_blocked = true;
	if (place.is_cut_short_by_stop)
		thread->delicate_until = clock_now() + DELICATE_TIME;
	return true;
}

/* A thread that waits for a processor after a wake-up has used none at that place. One that was preempted is
 * worth a stop if we have done that, or if it has time to be sampled. */
static enum stop_method choose_method(struct outside_thread *thread, const struct proc_status *status,
                                      uint64_t interval)
{
	bool has_blocked = status->blocks != thread->blocks;
	bool is_due = thread->preempted_at || thread->counters.cpu_time > thread->sampled_time + interval;
	thread->was_running = thread->counters.turns != status->blocks + status->preemptions;
	if (status->state != 'R' ||
	    (!thread->was_running && (!is_due || status->preemptions == thread->preemptions)))
		return STOP_NOT;
	bool waits_in_unknown_calls = has_blocked && !thread->was_seen_blocked;
	return waits_in_unknown_calls || clock_now() < thread->delicate_until ? STOP_IN_USER_CODE
	                                                                      : STOP_AT_ONCE;
}

/* The CPU time of a running thread is brought up to date only at the scheduler's ticks. */
enum stop_method busy_threads_look(struct busy_threads *threads, struct outside_thread *thread,
                                   uint64_t interval, uint64_t preempted_at)
{
	uint64_t turns = thread->counters.turns;
	struct proc_status status;
	if (!thread_probe_count(&thread->probe, &thread->counters)) {
		threads->must_list = true;
		return STOP_NOT;
	}
	if (thread->is_asked_to_stop || (thread->counters.turns == turns && !thread->was_runnable))
		return STOP_NOT;
	thread->was_runnable = !is_blocked(thread);
	if (!thread->was_runnable || !proc_read_status(thread->probe.tid, &status))
		return STOP_NOT;
	thread->preempted_at = preempted_at;
	enum stop_method method = choose_method(thread, &status, interval);
	memcpy(thread->name, status.name, sizeof(thread->name));
	thread->blocks = status.blocks;
	thread->preemptions = status.preemptions;
	return method;
}

/* The kernel counts a wait for a processor as that ends. A stop that we learn of late does not show when the
 * wait began. */
static bool was_running_as_we_woke(const struct outside_thread *thread, uint64_t delay)
{
	uint64_t since = clock_now() - thread->preempted_at;
	return thread->was_running || (since < PROMPT_STOP && delay <= since);
}

/* A thread that was waiting for a processor tends to stand where it has woken another, in the kernel. So only
 * one that was running gives a fair sample of the kernel, which then stands for the time since the last fair
 * sample. Samples of user code share what is left. */
uint64_t outside_thread_take_weight(struct outside_thread *thread, bool in_kernel, uint64_t interval)
{
	uint64_t delay = thread->counters.delay, fair_time = thread->fair_time;
	thread->blocks++; /* the stop counts as one */
	thread_probe_count(&thread->probe, &thread->counters);
	uint64_t used = thread->counters.cpu_time, most = MOST_INTERVALS_PER_SAMPLE * interval;
	bool is_fair = was_running_as_we_woke(thread, thread->counters.delay - delay),
	     is_young = !thread->sampled_time;
	thread->fair_time = is_fair ? used : fair_time;
	if (in_kernel ? !is_fair : used <= thread->sampled_time)
		return 0;
	uint64_t weight = used - (in_kernel ? fair_time : thread->sampled_time);
	thread->sampled_time = in_kernel ? thread->sampled_time + MIN(weight, most) : used;
	return MIN(MAX(weight, is_young ? interval : 0), most);
}
