/* Finds the CPU time that no sample has seen, labels it, and closes the accounts of what has ended. */
#include "common/base/clock.h"
#include "convert/read/proc.h"
#include "convert/record/sample/accounts.h"
#include "convert/record/sample/cpu_time.h"

#define REVIEW_INTERVAL (40 * MILLISECOND)
/* The longest that a sample is held back. Readers accept a record up to one round late, and a round is a
 * quarter of a second. */
#define LONGEST_HOLD (80 * MILLISECOND)
/* Unsampled time below this gets no sample of its own, and stays in the account of the process or the
 * command. */
#define LEAST_UNSAMPLED MILLISECOND

#define LONGEST_WAIT_FOR_TICK (100 * MILLISECOND)

enum { NO_THREAD = -1 };

static void write_unsampled(struct ledger *ledger, struct unsampled_time time)
{
	put_unsampled_time(&ledger->scratch, &time);
	recording_add_sample(ledger->recording, ledger->event_id, &ledger->scratch);
	ledger->recording->unsampled_weight += time.weight;
}

/* An ended process's account is closed a few passes later, and on a busy machine those take long. */
static bool follows_loss(const struct ledger *ledger)
{
	enum { FEW_PASSES = 3 };
	return ledger->latest_loss && (clock_now() < ledger->latest_loss + 2 * REVIEW_INTERVAL ||
	                               ledger->pass <= ledger->loss_pass + FEW_PASSES);
}

static enum stack_mark likely_cause(const struct ledger *ledger, const struct process_account *process,
                                    const struct thread_account *thread, uint64_t amount)
{
	if (amount <= 2 * ledger->period || !ledger->uses_perf)
		return MARK_UNSAMPLED;
	if (thread && thread->was_throttled)
		return MARK_UNSAMPLED_THROTTLED;
	if (follows_loss(ledger))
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
	amount = MIN(amount, account_owed(&process->time));
	if (amount < LEAST_UNSAMPLED)
		return;
	uint64_t end = thread ? thread->end : process->is_gone ? process->end : 0, now = clock_now();
	int32_t tid = thread ? thread->tid : process->had_many_threads ? NO_THREAD : process->pid;
	write_unsampled(ledger, (struct unsampled_time){process->pid, tid,
	                                                end ? MAX(end - 1, now - LONGEST_HOLD) : now, amount,
	                                                likely_cause(ledger, process, thread, amount)});
	account_book(ledger, process, thread, amount);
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
	account_read_thread(ledger, thread);
	uint64_t rest = MIN(account_owed(&thread->time), account_owed(&process->time));
	if (is_rest_of_period(ledger, thread, rest))
		account_pay(ledger, thread, rest);
	uint64_t excess = thread->time.paid - MIN(thread->time.used, thread->time.paid);
	if (!process->had_timers && excess < thread->held_weight) {
		account_book(ledger, process, thread, -excess);
		thread->held_weight -= excess;
	}
	account_release_sample(ledger, thread);
	/* With timers, the time of a short thread that has ended is left for another short thread's sample:
	 * see with_missed_ticks. */
	if (!thread->end || !process->had_timers || account_owed(&thread->time) > ledger->period)
		label(ledger, process, thread, account_owed(&thread->time));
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
			account_release_sample(ledger, thread);
		process->threads.items[kept++] = thread;
	}
	process->threads.count = kept;
}

static void list_threads(struct ledger *ledger, int32_t pid)
{
	CLEANUP(id_list_free) struct id_list threads = proc_threads(pid);
	vector_each (tid, &threads)
		account_of_thread(ledger, pid, *tid);
}

/* How much a process may be owed before samples count as missing. It allows for unfinished periods, and for
 * the random error of timer samples. It is bounded, so that a slow drift is labelled near its own time. */
static uint64_t tolerance(const struct ledger *ledger, const struct process_account *process)
{
	return MAX(4 * ledger->period, 20 * MILLISECOND) +
	       MIN(process->time.paid - process->paid_at_audit, 2 * SECOND) / 20;
}

/* Finds the threads that a process's missing time belongs to. That reads a file in /proc for each thread, so
 * it is done only when the process's CPU clock shows that time is missing. */
static void audit(struct ledger *ledger, struct process_account *process)
{
	uint64_t allowed = tolerance(ledger, process), threads_owed = 0;
	if (account_owed(&process->time) <= process->owed_at_audit + allowed)
		return;
	if (!ledger->uses_perf)
		list_threads(ledger, process->pid);
	vector_each (entry, &process->threads) {
		struct thread_account *thread = *entry;
		/* A thread that stays in a hidden kernel leaves no record of its running. */
		bool may_have_run = !ledger->uses_perf || !ledger->sees_kernel || ledger->latest_loss ||
		                    thread->time.ran != thread->ran_at_audit;
		if (may_have_run && !account_read_thread(ledger, thread) && !thread->end &&
		    !ledger->uses_perf)
			ledger_note_exit(ledger, thread->tid, clock_now());
		if (account_owed(&thread->time) > allowed)
			label(ledger, process, thread, account_owed(&thread->time));
		threads_owed += account_owed(&thread->time);
	}
	/* With timers, what the ended threads are owed waits for another short thread's sample. */
	if (account_owed(&process->time) >
	    threads_owed + allowed + (process->has_timers ? LONGEST_WAIT_FOR_TICK : 0))
		label(ledger, process, NULL, account_owed(&process->time) - threads_owed);
	process->owed_at_audit = account_owed(&process->time);
	process->paid_at_audit = process->time.paid;
}

/* Returns whether its account is closed. */
static bool review_process(struct ledger *ledger, struct process_account *process, bool is_final)
{
	/* Its last records may come a pass after it is gone. */
	is_final |= process->is_gone && process->read_pass < ledger->pass && !process->has_timers;
	account_read_process(ledger, process);
	if (is_final && !ledger->uses_perf)
		list_threads(ledger, process->pid);
	review_threads(ledger, process, is_final);
	if (is_final)
		label(ledger, process, NULL, account_owed(&process->time));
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

/* Of the time that is in no process's account. A process that ends while its records are lost leaves no other
 * trace of what it has used since its clock was last read. */
static enum stack_mark likely_cause_of_rest(const struct ledger *ledger, uint64_t rest)
{
	if (!ledger->uses_perf)
		return MARK_UNSAMPLED_NO_AGENT;
	return ledger->latest_loss && rest > 2 * ledger->period ? MARK_UNSAMPLED_LOST : MARK_UNSAMPLED;
}

void ledger_finish(struct ledger *ledger)
{
	uint64_t total = ledger->command && ledger->period ? cpu_time_of_descendants() : 0;
	ledger->pass++;
	review(ledger, true);
	uint64_t known = ledger->time_before_command + ledger->paid;
	/* The rest is that of the whole run, and nothing tells how much of it was in a kept stretch. */
	if (total < known + LEAST_UNSAMPLED || sample_store_has_deleted_parts(ledger->recording->store))
		return;
	write_unsampled(ledger,
	                (struct unsampled_time){ledger->command, NO_THREAD, clock_now(), total - known,
	                                        likely_cause_of_rest(ledger, total - known)});
}

void ledger_free(struct ledger *ledger)
{
	int_map_each (struct process_account, process, &ledger->processes)
		free_process(ledger, process);
	int_map_free(&ledger->processes);
	int_map_free(&ledger->threads);
	buffer_free(&ledger->scratch);
}
