#include "convert/record/sample/ledger.h"

#include "common/base/clock.h"
#include "convert/read/proc.h"
#include "convert/record/event.h"
#include "convert/record/sample/cpu_time.h"

#define REVIEW_INTERVAL (40 * MILLISECOND)
/* The longest that a sample is held back. Readers accept a record up to one round late, and a round is a
 * quarter of a second. */
#define LONGEST_HOLD (80 * MILLISECOND)
/* Unsampled time below this gets no sample of its own, and stays in the account of the process or the
 * command. */
#define LEAST_UNSAMPLED MILLISECOND

enum { NO_THREAD = -1 };

/* Times are those since the recording began. */
struct account {
	uint64_t before; /* what the kernel had accounted by then */
	uint64_t ran;    /* by context switches, which still tell once the kernel's figure is gone */
	uint64_t used;   /* the best figure at present */
	uint64_t paid;   /* the weights of its samples */
};

struct thread_account {
	struct process_account *process;
	int32_t tid;
	struct account time;
	uint64_t ran_at_audit, ran_at_fine_sample;
	uint64_t end, end_pass; /* 0 while it lives */
	bool was_throttled;
	/* Its latest sample, whose weight is not final yet. */
	struct buffer held;
	uint64_t held_weight, held_period, held_since;
};

struct process_account {
	int32_t pid;
	struct account time;
	VECTOR(struct thread_account *) threads;
	uint64_t read_pass, end;
	uint64_t owed_at_audit, paid_at_audit;
	bool has_timers, had_timers, is_gone, had_many_threads;
};

void ledger_init(struct ledger *ledger, const struct recorded_event *event, bool uses_perf)
{
	*ledger = (struct ledger){.event_id = event->id,
	                          .period = event_is_all_cpu_time(&event->attr) ? event_period(&event->attr)
	                                                                        : 0,
	                          .uses_perf = uses_perf,
	                          .pass = 1};
}

void ledger_follow_command(struct ledger *ledger, int32_t pid)
{
	ledger->command = pid;
	ledger->time_before_command = cpu_time_of_descendants();
}

static struct process_account *process_account(struct ledger *ledger, int32_t pid)
{
	struct process_account *process = int_map_get_pointer(&ledger->processes, pid);
	if (!process) {
		process = xmemdup(&(struct process_account){pid}, sizeof(*process));
		int_map_set_pointer(&ledger->processes, pid, process);
	}
	return process;
}

static struct thread_account *thread_account(struct ledger *ledger, int32_t pid, int32_t tid)
{
	struct thread_account *thread = int_map_get_pointer(&ledger->threads, tid);
	if (thread && thread->process->pid == pid)
		return thread;
	struct process_account *process = process_account(ledger, pid);
	thread = xmemdup(&(struct thread_account){process, tid}, sizeof(*thread));
	int_map_set_pointer(&ledger->threads, tid, thread);
	vector_push(&process->threads, thread);
	process->had_many_threads |= tid != pid;
	return thread;
}

static uint64_t owed(const struct account *account)
{
	return account->used - MIN(account->paid, account->used);
}

static void take_reading(struct account *account, bool is_there, uint64_t reading)
{
	account->used = is_there ? reading - MIN(account->before, reading) : MAX(account->used, account->ran);
}

static void read_process(const struct ledger *ledger, struct process_account *process)
{
	uint64_t reading = 0;
	if (process->read_pass == ledger->pass && !process->is_gone)
		return;
	process->read_pass = ledger->pass;
	process->is_gone = process->is_gone || !cpu_time_of_process(process->pid, &reading);
	take_reading(&process->time, !process->is_gone, reading);
}

/* False if it has ended. */
static bool read_thread(struct thread_account *thread)
{
	uint64_t reading = 0;
	bool is_there = !thread->end && cpu_time_of_thread(thread->process->pid, thread->tid, &reading);
	take_reading(&thread->time, is_there, reading);
	thread->ran_at_audit = thread->time.ran;
	return is_there;
}

void ledger_join(struct ledger *ledger, int32_t pid)
{
	if (!ledger->period)
		return;
	CLEANUP(id_list_free) struct id_list threads = proc_threads(pid);
	vector_each (tid, &threads) {
		struct account *time = &thread_account(ledger, pid, *tid)->time;
		if (cpu_time_of_thread(pid, *tid, &time->before))
			time->before -= MIN(time->ran, time->before);
	}
	struct account *time = &process_account(ledger, pid)->time;
	if (cpu_time_of_process(pid, &time->before))
		time->before -= MIN(time->ran, time->before);
	ledger->pass++;
}

void ledger_note_timers(struct ledger *ledger, int32_t pid, bool has_timers)
{
	if (!ledger->period || (!has_timers && !int_map_get(&ledger->processes, pid)))
		return;
	struct process_account *process = process_account(ledger, pid);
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

void ledger_note_run(struct ledger *ledger, int32_t pid, int32_t tid, uint64_t length)
{
	struct thread_account *thread = thread_account(ledger, pid, tid);
	thread->time.ran += length;
	thread->process->time.ran += length;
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
}

static void write_sample(struct ledger *ledger, struct buffer *sample)
{
	recording_add_sample(ledger->recording, ledger->event_id, sample);
}

static void book(struct ledger *ledger, struct process_account *process, struct thread_account *thread,
                 uint64_t weight)
{
	ledger->paid += weight;
	process->time.paid += weight;
	if (thread)
		thread->time.paid += weight;
}

/* Adds to the weight of the held sample. Samples can add up to more CPU time than was used: timer samples by
 * chance, and perf samples when a hypervisor steals time. Their weights are then reduced, by at most half,
 * until the account balances again. */
static void pay(struct ledger *ledger, struct thread_account *thread, uint64_t weight)
{
	struct process_account *process = thread->process;
	read_process(ledger, process);
	uint64_t limit = process->time.used + process->time.used / 100 + 2 * ledger->period;
	if (process->time.paid + weight > limit && (ledger->uses_perf || !process->is_gone))
		weight = MAX(limit - MIN(process->time.paid, limit), (weight + 1) / 2);
	book(ledger, process, thread, weight);
	if (!thread->held_weight)
		thread->held_since = clock_now();
	thread->held_weight += weight;
}

static void release_held(struct ledger *ledger, struct thread_account *thread)
{
	if (!thread->held.size)
		return;
	set_sample_weight(&thread->held, thread->held_weight);
	write_sample(ledger, &thread->held);
	thread->held_weight = 0;
}

void ledger_add_perf_sample(struct ledger *ledger, const struct perf_record *record,
                            const struct perf_sample *sample)
{
	if (!ledger->period || sample->tid <= 0) {
		put_trimmed_sample(&ledger->scratch, record, sample);
		write_sample(ledger, &ledger->scratch);
		return;
	}
	struct thread_account *thread = thread_account(ledger, sample->pid, sample->tid);
	bool is_fine = sample->period < ledger->period;
	if (!is_fine && thread->ran_at_fine_sample &&
	    thread->time.ran - thread->ran_at_fine_sample < ledger->period / 2)
		return;
	if (!is_fine || thread->held_period >= ledger->period ||
	    thread->held_weight + sample->period / 2 >= ledger->period)
		release_held(ledger, thread);
	/* A sample stands for half a period on each side. In a thread that ran before the recording, the half
	 * period before that is of the same work, where in a new thread it is its start. */
	bool is_first_of_joined = is_fine && !thread->ran_at_fine_sample && thread->time.before;
	pay(ledger, thread, sample->period + (is_first_of_joined ? sample->period / 2 : 0));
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
 * what its own thread is owed or, if the thread is young, for a few short threads that no tick hit.
 * When perf events sample user code, what is owed beyond their unfinished periods is kernel time. */
static uint64_t with_missed_ticks(const struct ledger *ledger, struct thread_account *thread, uint64_t weight)
{
	enum { MOST_THREADS = 3 };
	uint64_t slack = ledger->period, unfinished = ledger->uses_perf ? 2 * ledger->period : 0;
	read_process(ledger, thread->process);
	if (owed(&thread->process->time) <= weight + slack)
		return weight;
	uint64_t most = weight;
	if (ledger->uses_perf ? thread->time.ran < MOST_THREADS * ledger->period : !thread->time.paid)
		most = MOST_THREADS * weight;
	else if (read_thread(thread))
		most = MAX(weight + unfinished, owed(&thread->time)) - unfinished;
	return MIN(most, owed(&thread->process->time) - slack);
}

void ledger_add_timer_sample(struct ledger *ledger, const struct timed_sample *timed)
{
	const struct timer_sample *sample = timed->sample;
	if (!ledger->period || sample->tid <= 0 || !sample->weight) {
		put_timer_sample(&ledger->scratch, timed);
		write_sample(ledger, &ledger->scratch);
		return;
	}
	struct thread_account *thread = thread_account(ledger, timed->pid, sample->tid);
	release_held(ledger, thread);
	pay(ledger, thread, with_missed_ticks(ledger, thread, sample->weight));
	thread->held_period = ledger->period;
	put_timer_sample(&thread->held, timed);
}

static void write_unsampled(struct ledger *ledger, struct unsampled_time time)
{
	put_unsampled_time(&ledger->scratch, &time);
	write_sample(ledger, &ledger->scratch);
	ledger->recording->unsampled_weight += time.weight;
}

static enum stack_mark likely_cause(const struct ledger *ledger, const struct process_account *process,
                                    const struct thread_account *thread, uint64_t amount)
{
	if (amount <= 2 * ledger->period || !ledger->uses_perf)
		return MARK_UNSAMPLED;
	if (thread && thread->was_throttled)
		return MARK_UNSAMPLED_THROTTLED;
	if (ledger->latest_loss && clock_now() < ledger->latest_loss + 2 * REVIEW_INTERVAL)
		return MARK_UNSAMPLED_LOST;
	/* The kernel closes the events of a process that gains privileges by an exec, and reports its threads
	 * as ended. */
	if (!process->threads.count && !process->is_gone && proc_is_alive(process->pid))
		return MARK_UNSAMPLED_PRIVILEGED;
	return thread && !ledger->sees_kernel && !process->had_timers ? MARK_UNSAMPLED_KERNEL
	                                                              : MARK_UNSAMPLED;
}

/* Writes a labelled sample for unsampled time. `thread` is NULL if only the process is known. */
static void label(struct ledger *ledger, struct process_account *process, struct thread_account *thread,
                  uint64_t amount)
{
	amount = MIN(amount, owed(&process->time));
	if (amount < LEAST_UNSAMPLED)
		return;
	uint64_t end = thread ? thread->end : process->is_gone ? process->end : 0, now = clock_now();
	int32_t tid = thread ? thread->tid : process->had_many_threads ? NO_THREAD : process->pid;
	write_unsampled(ledger, (struct unsampled_time){process->pid, tid,
	                                                end ? MAX(end - 1, now - LONGEST_HOLD) : now, amount,
	                                                likely_cause(ledger, process, thread, amount)});
	book(ledger, process, thread, amount);
	if (thread)
		thread->was_throttled = false;
}

/* A small remainder is the unfinished period on each of a few processors, unless it may be kernel time that
 * nothing sampled. With timers, that is so of a short thread's start and exit. */
static bool is_rest_of_period(const struct ledger *ledger, const struct thread_account *thread, uint64_t rest)
{
	enum { FEW_PERIODS = 4 };
	bool is_covered =
		thread->process->had_timers ? thread->held_period >= ledger->period : ledger->sees_kernel;
	return thread->held.size && is_covered && rest <= FEW_PERIODS * thread->held_period;
}

/* Closes a thread's account. The rest of a period goes to its last sample, and any more is labelled. */
static void settle_thread(struct ledger *ledger, struct thread_account *thread)
{
	struct process_account *process = thread->process;
	read_thread(thread);
	uint64_t rest = MIN(owed(&thread->time), owed(&process->time));
	if (is_rest_of_period(ledger, thread, rest))
		pay(ledger, thread, rest);
	uint64_t excess = thread->time.paid - MIN(thread->time.used, thread->time.paid);
	if (!process->had_timers && excess < thread->held_weight) {
		book(ledger, process, thread, -excess);
		thread->held_weight -= excess;
	}
	release_held(ledger, thread);
	/* With timers, the time of a short thread that has ended is left for another short thread's sample:
	 * see with_missed_ticks. */
	if (!thread->end || !process->had_timers || owed(&thread->time) > ledger->period)
		label(ledger, process, thread, owed(&thread->time));
}

static void free_thread(struct ledger *ledger, struct thread_account *thread)
{
	if (int_map_get_pointer(&ledger->threads, thread->tid) == thread)
		int_map_set(&ledger->threads, thread->tid, 0);
	buffer_free(&thread->held);
	free(thread);
}

/* A thread's last context switches may be in a ring that was read before the ring with its exit. So its
 * account is closed one pass later. */
static void review_threads(struct ledger *ledger, struct process_account *process, bool is_final)
{
	size_t kept = 0;
	uint64_t oldest_held = clock_now() - LONGEST_HOLD;
	vector_each (entry, &process->threads) {
		struct thread_account *thread = *entry;
		if (is_final || (thread->end && thread->end_pass < ledger->pass)) {
			settle_thread(ledger, thread);
			free_thread(ledger, thread);
			continue;
		}
		if (thread->held_since < oldest_held)
			release_held(ledger, thread);
		process->threads.items[kept++] = thread;
	}
	process->threads.count = kept;
}

static void list_threads(struct ledger *ledger, int32_t pid)
{
	CLEANUP(id_list_free) struct id_list threads = proc_threads(pid);
	vector_each (tid, &threads)
		thread_account(ledger, pid, *tid);
}

/* How much a process may be owed before samples count as missing. It allows for unfinished periods, and for
 * the random error of timer samples. */
static uint64_t tolerance(const struct ledger *ledger, const struct process_account *process)
{
	return MAX(4 * ledger->period, 20 * MILLISECOND) + (process->time.paid - process->paid_at_audit) / 20;
}

/* Finds the threads that a process's missing time belongs to. That reads a file in /proc for each thread, so
 * it is done only when the process's CPU clock shows that time is missing. */
static void audit(struct ledger *ledger, struct process_account *process)
{
	uint64_t allowed = tolerance(ledger, process), threads_owed = 0;
	if (owed(&process->time) <= process->owed_at_audit + allowed)
		return;
	if (!ledger->uses_perf)
		list_threads(ledger, process->pid);
	vector_each (entry, &process->threads) {
		struct thread_account *thread = *entry;
		bool may_have_run =
			!ledger->uses_perf || ledger->latest_loss || thread->time.ran != thread->ran_at_audit;
		if (may_have_run && !read_thread(thread) && !thread->end && !ledger->uses_perf)
			ledger_note_exit(ledger, thread->tid, clock_now());
		if (owed(&thread->time) > allowed)
			label(ledger, process, thread, owed(&thread->time));
		threads_owed += owed(&thread->time);
	}
	if (owed(&process->time) > threads_owed + allowed)
		label(ledger, process, NULL, owed(&process->time) - threads_owed);
	process->owed_at_audit = owed(&process->time);
	process->paid_at_audit = process->time.paid;
}

/* Returns whether its account is closed. */
static bool review_process(struct ledger *ledger, struct process_account *process, bool is_final)
{
	/* Its last records may come a pass after it is gone. */
	is_final |= process->is_gone && process->read_pass < ledger->pass && !process->has_timers;
	read_process(ledger, process);
	if (is_final && !ledger->uses_perf)
		list_threads(ledger, process->pid);
	review_threads(ledger, process, is_final);
	if (is_final)
		label(ledger, process, NULL, owed(&process->time));
	else if (!process->is_gone)
		audit(ledger, process);
	return is_final;
}

static void free_process(struct ledger *ledger, struct process_account *process)
{
	vector_each (thread, &process->threads)
		free_thread(ledger, *thread);
	vector_free(&process->threads);
	free(process);
}

static void review(struct ledger *ledger, bool is_final)
{
	CLEANUP(id_list_free) struct id_list closed = {0};
	int_map_each (struct process_account, process, &ledger->processes)
		if (review_process(ledger, process, is_final))
			vector_push(&closed, process->pid);
	vector_each (pid, &closed) {
		free_process(ledger, int_map_get_pointer(&ledger->processes, *pid));
		int_map_set(&ledger->processes, *pid, 0);
	}
}

void ledger_end_pass(struct ledger *ledger)
{
	if (clock_now() >= ledger->next_review) {
		review(ledger, false);
		ledger->next_review = clock_now() + REVIEW_INTERVAL;
	}
	ledger->pass++;
}

void ledger_finish(struct ledger *ledger)
{
	uint64_t total = ledger->command && ledger->period ? cpu_time_of_descendants() : 0;
	ledger->pass++;
	review(ledger, true);
	uint64_t known = ledger->time_before_command + ledger->paid;
	if (total < known + LEAST_UNSAMPLED)
		return;
	write_unsampled(ledger, (struct unsampled_time){
					ledger->command, NO_THREAD, clock_now(), total - known,
					ledger->uses_perf ? MARK_UNSAMPLED : MARK_UNSAMPLED_NO_AGENT});
}

void ledger_free(struct ledger *ledger)
{
	int_map_each (struct process_account, process, &ledger->processes)
		free_process(ledger, process);
	int_map_free(&ledger->processes);
	int_map_free(&ledger->threads);
	buffer_free(&ledger->scratch);
}
