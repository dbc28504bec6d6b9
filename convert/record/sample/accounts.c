#include "convert/record/sample/accounts.h"

#include "common/base/clock.h"
#include "convert/record/sample/cpu_time.h"

struct process_account *account_of_process(struct ledger *ledger, int32_t pid)
{
	struct process_account *process = int_map_get_pointer(&ledger->processes, pid);
	if (!process) {
		process = xmemdup(&(struct process_account){pid}, sizeof(*process));
		int_map_set_pointer(&ledger->processes, pid, process);
	}
	return process;
}

struct thread_account *account_of_thread(struct ledger *ledger, int32_t pid, int32_t tid)
{
	struct thread_account *thread = int_map_get_pointer(&ledger->threads, tid);
	if (thread && thread->process->pid == pid)
		return thread;
	struct process_account *process = account_of_process(ledger, pid);
	thread = xmemdup(&(struct thread_account){process, tid}, sizeof(*thread));
	int_map_set_pointer(&ledger->threads, tid, thread);
	vector_push(&process->threads, thread);
	process->had_many_threads |= tid != pid;
	return thread;
}

/* `lag` is how far behind the reading may be: a tick for each thread that is running. */
static void take_reading(struct account *account, uint64_t reading, uint64_t time, uint64_t lag)
{
	account->used = reading - MIN(account->before, reading);
	account->read_at = time;
	account->most = account->used + lag;
}

static void estimate_from_runs(struct account *account)
{
	account->used = MAX(account->used, MIN(account->ran, account->most));
}

void account_read_process(const struct ledger *ledger, struct process_account *process)
{
	if (process->read_pass == ledger->pass && !process->is_gone)
		return;
	process->read_pass = ledger->pass;
	uint64_t reading = 0, now = clock_now();
	process->is_gone = process->is_gone || !cpu_time_of_process(process->pid, &reading);
	if (process->is_gone)
		estimate_from_runs(&process->time);
	else
		take_reading(&process->time, reading, now,
		             ledger->tick * MIN(process->threads.count, ledger->processors));
}

bool account_read_thread(const struct ledger *ledger, struct thread_account *thread)
{
	uint64_t reading = 0, now = clock_now();
	bool is_there = !thread->end && cpu_time_of_thread(thread->process->pid, thread->tid, &reading);
	if (is_there)
		take_reading(&thread->time, reading, now, ledger->tick);
	else
		estimate_from_runs(&thread->time);
	thread->ran_at_audit = thread->time.ran;
	return is_there;
}

void account_note_run(struct account *account, uint64_t end, uint64_t length)
{
	account->ran += length;
	account->most += MIN(length, end - MIN(account->read_at, end));
}

void account_book(struct ledger *ledger, struct process_account *process, struct thread_account *thread,
                  uint64_t weight)
{
	ledger->paid += weight;
	process->time.paid += weight;
	if (thread)
		thread->time.paid += weight;
}

/* Samples can add up to more CPU time than was used: timer samples by chance, and perf samples when a
 * hypervisor steals time. Their weights are then reduced, by at most half, until the account balances again.
 */
void account_pay(struct ledger *ledger, struct thread_account *thread, uint64_t weight)
{
	struct process_account *process = thread->process;
	account_read_process(ledger, process);
	uint64_t limit = process->time.used + process->time.used / 200 + 2 * ledger->period;
	if (process->time.paid + weight > limit && (ledger->uses_perf || !process->is_gone))
		weight = MAX(limit - MIN(process->time.paid, limit), (weight + 1) / 2);
	account_book(ledger, process, thread, weight);
	if (!thread->held_weight)
		thread->held_since = clock_now();
	thread->held_weight += weight;
}

void account_release_sample(struct ledger *ledger, struct thread_account *thread)
{
	if (!thread->held.size)
		return;
	set_sample_weight(&thread->held, thread->held_weight);
	recording_add_sample(ledger->recording, ledger->event_id, &thread->held);
	thread->held_weight = 0;
}
