#include "convert/record/sample/waits/wait_watcher.h"

#include <sys/prctl.h>
#include <unistd.h>

#include "common/base/clock.h"
#include "common/base/sort.h"
#include "convert/read/proc.h"
#include "convert/record/sample/cpu_time.h"

/* A longer wait is booked in pieces, so that a recording that is cut short lacks little of it. */
#define LONGEST_PIECE (10 * SECOND)
#define CUT_INTERVAL SECOND

/* Looks may take one part in so many of a processor. */
enum { COST_SHARE = 40, MOST_SLOWDOWN = 4 };
#define PACE_SMOOTHING (100 * MILLISECOND)
#define CALM_AFTER (500 * MILLISECOND)
#define SHORTEST_HALVED_INTERVAL (2 * MILLISECOND)
#define LONGEST_INTERVAL (250 * MILLISECOND)

/* No stack is copied while the recorder has this much still to take. */
enum { MOST_STACK_BYTES = 128 << 20 };

static struct watched_process *process_for(struct wait_watcher *watcher, int32_t pid)
{
	struct watched_process *process = int_map_get_pointer(&watcher->processes, pid);
	if (!process) {
		process = xmemdup(&(struct watched_process){pid}, sizeof(*process));
		int_map_set_pointer(&watcher->processes, pid, process);
	}
	return process;
}

static void make_due(struct wait_watcher *watcher, struct watched_thread *thread)
{
	if (!thread->is_due)
		vector_push(&watcher->due, thread);
	thread->is_due = true;
}

static struct watched_thread *thread_for(struct wait_watcher *watcher, int32_t pid, int32_t tid)
{
	struct watched_thread *thread = int_map_get_pointer(&watcher->threads, tid);
	if (thread)
		return thread;
	struct watched_process *process = process_for(watcher, pid);
	thread = xcalloc(1, sizeof(*thread));
	*thread = (struct watched_thread){process, process->threads.count, .agents_stack.slot = SLOT_NONE,
	                                  .switches.state = SWITCH_LOSS};
	thread_probe_open(&thread->probe, pid, tid);
	vector_push(&process->threads, thread);
	int_map_set_pointer(&watcher->threads, tid, thread);
	return thread;
}

static void free_thread(void *context)
{
	struct watched_thread *thread = context;
	thread_probe_close(&thread->probe);
	free(thread);
}

static void free_process(void *context)
{
	struct watched_process *process = context;
	agent_line_close(&process->agent);
	vector_free(&process->threads);
	free(process);
}

static void forget_thread(struct wait_watcher *watcher, struct watched_thread *thread)
{
	struct watched_process *process = thread->process;
	struct watched_thread *last = process->threads.items[--process->threads.count];
	process->threads.items[last->index = thread->index] = last;
	int_map_set(&watcher->threads, thread->probe.tid, 0);
	free_thread(thread);
}

static void make_all_due(struct wait_watcher *watcher, const struct watched_process *process)
{
	vector_each (thread, &process->threads)
		make_due(watcher, *thread);
}

static void list_threads(struct wait_watcher *watcher, const struct watched_process *process)
{
	CLEANUP(id_list_free) struct id_list threads = proc_threads(process->pid);
	vector_each (tid, &threads)
		if (!int_map_get(&watcher->threads, *tid))
			make_due(watcher, thread_for(watcher, process->pid, *tid));
}

static void look_at(struct watched_thread *thread, struct tick *tick)
{
	uint64_t before = thread->look.counters.cpu_time;
	watched_thread_look(thread, tick);
	if (!thread->look.has_ended)
		thread->process->known_cpu_time += thread->look.counters.cpu_time - before;
}

static void look_at_due_threads(struct wait_watcher *watcher)
{
	vector_each (thread, &watcher->due)
		if (!(*thread)->look.time)
			look_at(*thread, &watcher->tick);
}

/* Notes the switches that came before their thread's look, and keeps the others for the next tick. */
static void note_switches(struct wait_watcher *watcher, bool are_looks_done)
{
	size_t kept = 0;
	uint64_t now = clock_now();
	switch_log_take(&watcher->log, &watcher->events);
	/* After a loss the looks must be done anew, and the switches that follow it would hide its gap. */
	vector_each (event, &watcher->events)
		if (are_looks_done && event->kind == SWITCH_LOSS)
			return;
	vector_sort_by(&watcher->events, time);
	vector_each (event, &watcher->events) {
		struct watched_thread *thread = int_map_get_pointer(&watcher->threads, event->tid);
		/* A loss has the time at which it was read, yet is about the switches before it. */
		if (event->kind == SWITCH_LOSS) {
			int_map_each (struct watched_thread, each, &watcher->threads) {
				each->switches = (struct switch_tally){SWITCH_LOSS};
				make_due(watcher, each);
			}
		} else if (event->time > (!are_looks_done ? now : thread ? thread->look.time : 0)) {
			watcher->events.items[kept++] = *event;
		} else if (event->tid > 0 && event->pid > 0) {
			thread = thread ?: thread_for(watcher, event->pid, event->tid);
			if (event->kind == SWITCH_FORK)
				watched_thread_note_birth(thread, event->time);
			else
				watched_thread_note_switch(thread, event, &watcher->tick);
			make_due(watcher, thread);
		}
	}
	watcher->events.count = kept;
}

/* The threads that have run lately are likely to explain all of the process's CPU time. If not, the others
 * are read until one does. What no thread explains was used by those that have ended. */
static void look_by_clock(struct wait_watcher *watcher, struct watched_process *process)
{
	uint64_t total = 0, now = clock_now();
	process->clock_was_read_at = process->clock_read_at;
	if (now >= process->clock_read_at + watched_process_clock_interval(process) ||
	    watcher->tick.is_last) {
		process->clock_read_at = now;
		process->is_released |= !cpu_time_of_process(process->pid, &total);
	}
	if (process->is_released)
		make_all_due(watcher, process);
	vector_each (thread, &watcher->due)
		if ((*thread)->process == process)
			look_at(*thread, &watcher->tick);
	for (size_t i = 0; i < process->threads.count && process->known_cpu_time < total; i++) {
		struct watched_thread *thread = process->threads.items[i];
		if (!thread->is_due)
			look_at(thread, &watcher->tick);
		make_due(watcher, thread);
	}
	if (process->is_released || (process->known_cpu_time >= total && !process->is_new))
		return;
	size_t known = process->threads.count;
	list_threads(watcher, process);
	while (known < process->threads.count)
		look_at(process->threads.items[known++], &watcher->tick);
	process->known_cpu_time = MAX(process->known_cpu_time, total);
}

static void settle_due_threads(struct wait_watcher *watcher)
{
	size_t kept = 0;
	vector_each (entry, &watcher->due) {
		struct watched_thread *thread = *entry;
		thread->is_due = watched_thread_settle(thread, &watcher->tick);
		if (thread->has_ended)
			forget_thread(watcher, thread);
		else if (thread->is_due)
			watcher->due.items[kept++] = thread;
	}
	watcher->due.count = kept;
}

/* A runtime may queue a blocked thread for its global lock without waking it. */
static void find_waits_for_global_lock(struct watched_process *process, struct tick *tick)
{
	for (size_t next = 0; next < process->threads.count;) {
		struct watched_thread *asked[MOST_BLOCKED_QUESTIONS];
		struct blocked_question questions[MOST_BLOCKED_QUESTIONS];
		size_t count = 0;
		for (; next < process->threads.count && count < MOST_BLOCKED_QUESTIONS; next++) {
			if (!process->threads.items[next]->may_get_global_lock)
				continue;
			asked[count] = process->threads.items[next];
			questions[count] = (struct blocked_question){.tid = asked[count]->own_tid};
			count++;
		}
		tick->cost += count * COST_OF_QUESTION;
		uint64_t now = clock_now();
		if (!count || !agent_line_ask(&process->agent, questions, count))
			return;
		for (size_t i = 0; i < count; i++) {
			struct thread_counters counters;
			if (questions[i].state != BLOCKED_FOR_GLOBAL_LOCK ||
			    !thread_probe_count(&asked[i]->probe, &counters) ||
			    counters.turns != asked[i]->look.counters.turns)
				continue;
			watched_thread_turn_to_global_lock(asked[i], now, tick);
		}
	}
}

static void cut_long_waits(struct wait_watcher *watcher, uint64_t now)
{
	if (now < watcher->next_cut)
		return;
	watcher->next_cut = now + CUT_INTERVAL;
	int_map_each (struct watched_thread, thread, &watcher->threads) {
		if (!thread->is_due && thread->account.start && thread->account.start + LONGEST_PIECE < now)
			watched_thread_cut(thread, watcher->tick.previous, &watcher->tick);
		if (wait_account_lacks_stack(&thread->account))
			make_due(watcher, thread);
	}
}

static void review_processes(struct wait_watcher *watcher)
{
	CLEANUP(id_list_free) struct id_list ended = {0};
	int_map_each (struct watched_process, process, &watcher->processes) {
		if (process->is_active && process->agent.is_open)
			find_waits_for_global_lock(process, &watcher->tick);
		process->is_new = process->is_active = false;
		if (!process->threads.count &&
		    (watcher->log.rings ? !process->agent.is_open : process->is_released))
			vector_push(&ended, process->pid);
	}
	vector_each (pid, &ended) {
		free_process(int_map_get_pointer(&watcher->processes, *pid));
		int_map_set(&watcher->processes, *pid, 0);
	}
}

static void hand_samples_over(struct wait_watcher *watcher)
{
	struct tick *tick = &watcher->tick;
	pthread_mutex_lock(&watcher->samples_lock);
	vector_each (sample, &tick->samples) {
		vector_push(&watcher->samples, *sample);
		watcher->stack_bytes += sample->stack_size;
	}
	tick->may_copy = watcher->stack_bytes < MOST_STACK_BYTES;
	pthread_mutex_unlock(&watcher->samples_lock);
	tick->samples.count = 0;
}

/* What looks cost changes the pace only slowly, so that when one comes does not depend on what the last has
 * found. Within that limit, they are frequent while there are waits too short to be seen. */
static void adjust_pace(struct wait_watcher *watcher)
{
	struct tick *tick = &watcher->tick;
	uint64_t wanted = MIN(tick->cost * COST_SHARE, MIN(tick->interval * MOST_SLOWDOWN, LONGEST_INTERVAL));
	watcher->affordable_interval =
		(watcher->affordable_interval * PACE_SMOOTHING + wanted * tick->interval) /
		(PACE_SMOOTHING + tick->interval);
	uint64_t period = watcher->period;
	bool is_calm = tick->previous > tick->latest_unseen_wait + CALM_AFTER;
	uint64_t useful = is_calm ? 2 * period : MAX(period / 2, MIN(period, SHORTEST_HALVED_INTERVAL));
	tick->interval = MIN(MAX(watcher->affordable_interval, useful), LONGEST_INTERVAL);
	tick->cost = 0;
}

static void run_tick(struct wait_watcher *watcher)
{
	struct tick *tick = &watcher->tick;
	pthread_mutex_lock(&watcher->lock);
	uint64_t now = clock_now();
	if (tick->has_switches)
		note_switches(watcher, false);
	cut_long_waits(watcher, now);
	int_map_each (struct watched_process, process, &watcher->processes) {
		if (tick->is_last)
			make_all_due(watcher, process);
		if (!tick->has_switches)
			look_by_clock(watcher, process);
		else if (process->is_new)
			list_threads(watcher, process);
	}
	if (tick->has_switches) {
		look_at_due_threads(watcher);
		note_switches(watcher, true);
	}
	settle_due_threads(watcher);
	review_processes(watcher);
	tick->previous = now;
	adjust_pace(watcher);
	hand_samples_over(watcher);
	pthread_mutex_unlock(&watcher->lock);
}

/* Intervals vary by a quarter either way, so that they keep step with no loop of the program's. */
static void *run(void *context)
{
	struct wait_watcher *watcher = context;
	prctl(PR_SET_NAME, "jitstack-waits");
	thread_probes_wake_promptly();
	while (!watcher->must_stop) {
		run_tick(watcher);
		uint64_t interval = watcher->tick.interval;
		struct timespec nap =
			clock_timespec(interval * 3 / 4 + hash_word(clock_now()) % (interval / 2));
		nanosleep(&nap, NULL);
	}
	return NULL;
}

void wait_watcher_init(struct wait_watcher *watcher, struct rings *rings, uint64_t interval)
{
	*watcher = (struct wait_watcher){MIN(interval, LONGEST_INTERVAL), .lock = PTHREAD_MUTEX_INITIALIZER,
	                                 .samples_lock = PTHREAD_MUTEX_INITIALIZER};
	watcher->tick.interval = watcher->period;
	watcher->tick.latest_unseen_wait = clock_now();
	watcher->tick.has_switches = rings;
	watcher->tick.may_copy = true;
	if (rings)
		switch_log_open(&watcher->log, rings);
}

void wait_watcher_add_process(struct wait_watcher *watcher, int32_t pid)
{
	pthread_mutex_lock(&watcher->lock);
	struct watched_process *process = process_for(watcher, pid);
	process->is_new = true;
	process->is_released = false;
	pthread_mutex_unlock(&watcher->lock);
}

/* The stacks that were copied so far lack their side stacks. */
void wait_watcher_add_agent(struct wait_watcher *watcher, int32_t pid, int socket)
{
	pthread_mutex_lock(&watcher->lock);
	struct watched_process *process = process_for(watcher, pid);
	agent_line_close(&process->agent);
	process->agent = (struct agent_line){true, socket};
	vector_each (thread, &process->threads)
		(*thread)->wants_new_stack = true;
	make_all_due(watcher, process);
	pthread_mutex_unlock(&watcher->lock);
}

void wait_watcher_release(struct wait_watcher *watcher, int32_t pid)
{
	pthread_mutex_lock(&watcher->lock);
	struct watched_process *process = int_map_get_pointer(&watcher->processes, pid);
	if (process) {
		agent_line_close(&process->agent);
		process->is_released = !watcher->tick.has_switches;
	}
	pthread_mutex_unlock(&watcher->lock);
}

int wait_watcher_start(struct wait_watcher *watcher)
{
	int failure = watcher->is_started ? 0 : pthread_create(&watcher->thread, NULL, run, watcher);
	watcher->is_started = !failure;
	return failure;
}

struct wait_samples wait_watcher_take(struct wait_watcher *watcher)
{
	pthread_mutex_lock(&watcher->samples_lock);
	struct wait_samples samples = watcher->samples;
	watcher->samples = (struct wait_samples){0};
	watcher->stack_bytes = 0;
	pthread_mutex_unlock(&watcher->samples_lock);
	return samples;
}

static void stop(struct wait_watcher *watcher)
{
	watcher->must_stop = true;
	if (watcher->is_started)
		pthread_join(watcher->thread, NULL);
	watcher->is_started = false;
}

void wait_watcher_finish(struct wait_watcher *watcher)
{
	stop(watcher);
	watcher->tick.is_last = true;
	run_tick(watcher);
	switch_log_close(&watcher->log);
}

void wait_watcher_free(struct wait_watcher *watcher)
{
	stop(watcher);
	switch_log_close(&watcher->log);
	int_map_free_pointers(&watcher->threads, free_thread);
	int_map_free_pointers(&watcher->processes, free_process);
	vector_each (sample, &watcher->samples)
		free(sample->stack);
	vector_free(&watcher->samples);
	vector_free(&watcher->due);
	vector_free(&watcher->events);
	vector_free(&watcher->tick.samples);
	vector_free(&watcher->tick.booked);
	vector_free(&watcher->tick.stack);
}
