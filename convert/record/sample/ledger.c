#include "convert/record/sample/ledger.h"

#include <sys/sysinfo.h>

#include "common/base/clock.h"
#include "convert/read/proc.h"
#include "convert/record/event.h"
#include "convert/record/sample/accounts.h"
#include "convert/record/sample/cpu_time.h"

#define LONGEST_DELAY (300 * MILLISECOND)

void ledger_init(struct ledger *ledger, const struct recorded_event *event, bool uses_perf)
{
	struct timespec tick = {0};
	clock_getres(CLOCK_MONOTONIC_COARSE, &tick);
	*ledger = (struct ledger){.event_id = event->id,
	                          .period = event_is_all_cpu_time(&event->attr) ? event_period(&event->attr)
	                                                                        : 0,
	                          .tick = clock_nanoseconds(tick),
	                          .processors = get_nprocs(),
	                          .uses_perf = uses_perf,
	                          .pass = 1};
}

void ledger_follow_command(struct ledger *ledger, int32_t pid)
{
	ledger->command = pid;
	ledger->time_before_command = cpu_time_of_descendants();
}

void ledger_join(struct ledger *ledger, int32_t pid)
{
	if (!ledger->period)
		return;
	CLEANUP(id_list_free) struct id_list threads = proc_threads(pid);
	vector_each (tid, &threads) {
		struct account *time = &account_of_thread(ledger, pid, *tid)->time;
		if (cpu_time_of_thread(pid, *tid, &time->before))
			time->before -= MIN(time->ran, time->before);
	}
	struct account *time = &account_of_process(ledger, pid)->time;
	if (cpu_time_of_process(pid, &time->before))
		time->before -= MIN(time->ran, time->before);
	ledger->pass++;
}

void ledger_note_timers(struct ledger *ledger, int32_t pid, bool has_timers)
{
	if (!ledger->period || (!has_timers && !int_map_get(&ledger->processes, pid)))
		return;
	struct process_account *process = account_of_process(ledger, pid);
	process->has_timers = has_timers;
	process->had_timers |= has_timers;
}

bool ledger_has_timers(const struct ledger *ledger, int32_t pid)
{
	const struct process_account *process = int_map_get_pointer(&ledger->processes, pid);
	return process && process->has_timers;
}

uint64_t ledger_age(const struct ledger *ledger, int32_t tid)
{
	const struct thread_account *thread = int_map_get_pointer(&ledger->threads, tid);
	return thread ? thread->time.ran : 0;
}

void ledger_note_run(struct ledger *ledger, int32_t pid, int32_t tid, uint64_t end, uint64_t length)
{
	struct thread_account *thread = account_of_thread(ledger, pid, tid);
	account_note_run(&thread->time, end, length);
	account_note_run(&thread->process->time, end, length);
}

void ledger_note_exit(struct ledger *ledger, int32_t tid, uint64_t time)
{
	struct thread_account *thread = int_map_get_pointer(&ledger->threads, tid);
	if (!thread)
		return;
	thread->end = time;
	thread->end_pass = ledger->pass;
	thread->process->end = MAX(thread->process->end, time);
}

void ledger_note_throttle(struct ledger *ledger, int32_t tid)
{
	struct thread_account *thread = int_map_get_pointer(&ledger->threads, tid);
	if (thread)
		thread->was_throttled = true;
}

void ledger_note_loss(struct ledger *ledger)
{
	ledger->latest_loss = clock_now();
	ledger->loss_pass = ledger->pass;
}

void ledger_add_perf_sample(struct ledger *ledger, const struct perf_record *record,
                            const struct perf_sample *sample)
{
	if (!ledger->period || sample->tid <= 0) {
		put_trimmed_sample(&ledger->scratch, record, sample);
		recording_add_sample(ledger->recording, ledger->event_id, &ledger->scratch);
		return;
	}
	struct thread_account *thread = account_of_thread(ledger, sample->pid, sample->tid);
	bool is_fine = sample->period < ledger->period;
	if (!is_fine && thread->ran_at_fine_sample &&
	    thread->time.ran - thread->ran_at_fine_sample < ledger->period / 2)
		return;
	if (!is_fine || thread->held_period >= ledger->period ||
	    thread->held_weight + sample->period / 2 >= ledger->period)
		account_release_sample(ledger, thread);
	/* A sample stands for half a period on each side. In a thread that ran before the recording, the half
	 * period before that is of the same work, where in a new thread it is its start. */
	bool is_first_of_joined = is_fine && !thread->ran_at_fine_sample && thread->time.before;
	account_pay(ledger, thread, sample->period + (is_first_of_joined ? sample->period / 2 : 0));
	thread->held_period = sample->period;
	if (is_fine)
		thread->ran_at_fine_sample = thread->time.ran | 1;
	/* Reservoir sampling: each of the samples that are merged has a chance in proportion to its period to
	 * be the one that is kept. */
	if (!thread->held.size || hash_word(sample->time) % thread->held_weight < sample->period) {
		thread->held.size = 0;
		put_trimmed_sample(&thread->held, record, sample);
	}
}

/* Returns the weight for a timer sample. CPU timers fire only at scheduler ticks, and on a busy processor
 * short time slices tend to fall between ticks. So if the process is owed time, the sample also stands for
 * what its own thread is owed or, if the thread is young, for some short threads that no tick hit.
 * When perf events sample user code, what is owed beyond their unfinished periods is kernel time. */
static uint64_t with_missed_ticks(const struct ledger *ledger, struct thread_account *thread,
                                  const struct timed_sample *timed)
{
	enum { YOUNG_AGE = 3, MOST_THREADS = 10, MOST_THREADS_FOR_KERNEL = 3 };
	uint64_t weight = timed->sample->weight, slack = ledger->period;
	uint64_t unfinished = ledger->uses_perf ? 2 * ledger->period : 0;
	/* What is owed is read now. After the recorder has fallen behind, most of it belongs to samples that
	 * are still to be read, or were lost. */
	if (clock_now() - timed->sample->time > LONGEST_DELAY ||
	    clock_now() - ledger->latest_loss < LONGEST_DELAY)
		return weight;
	account_read_process(ledger, thread->process);
	if (account_owed(&thread->process->time) <= weight + slack)
		return weight;
	uint64_t most = weight;
	if (ledger->uses_perf ? thread->time.ran < YOUNG_AGE * ledger->period : !thread->time.paid)
		most *= timed->in_kernel ? MOST_THREADS_FOR_KERNEL : MOST_THREADS;
	else if (account_read_thread(ledger, thread))
		most = MAX(weight + unfinished, account_owed(&thread->time)) - unfinished;
	return MIN(most, account_owed(&thread->process->time) - slack);
}

void ledger_add_timer_sample(struct ledger *ledger, const struct timed_sample *timed)
{
	const struct timer_sample *sample = timed->sample;
	if (!ledger->period || sample->tid <= 0 || !sample->weight) {
		put_timer_sample(&ledger->scratch, timed);
		recording_add_sample(ledger->recording, ledger->event_id, &ledger->scratch);
		return;
	}
	struct thread_account *thread = account_of_thread(ledger, timed->pid, sample->tid);
	account_release_sample(ledger, thread);
	account_pay(ledger, thread, with_missed_ticks(ledger, thread, timed));
	thread->held_period = ledger->period;
	put_timer_sample(&thread->held, timed);
}
