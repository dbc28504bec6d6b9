/* The ledger's account of each thread and process: the CPU time that it has used, and the weights of its
 * samples. For ledger.c, which books the samples, and ledger_audit.c, which finds the time that they lack. */
#pragma once

#include "convert/record/sample/ledger.h"

/* Times are those since the recording began. */
struct account {
	uint64_t before; /* what the kernel had accounted by then */
	uint64_t ran;    /* by context switches, which still tell once the kernel's figure is gone */
	uint64_t used;   /* the best figure at present */
	uint64_t paid;   /* the weights of its samples */
	/* A run's length includes what a hypervisor stole from it, and the kernel's figure does not. So the
	 * latest figure, with the runs after it, is a bound on `ran`. */
	uint64_t read_at, most;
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

static inline uint64_t account_owed(const struct account *account)
{
	return account->used - MIN(account->paid, account->used);
}

/* Each opens the account if there is none. */
struct process_account *account_of_process(struct ledger *ledger, int32_t pid);
struct thread_account *account_of_thread(struct ledger *ledger, int32_t pid, int32_t tid);

/* These bring `used` up to date, a process's at most once in a pass. The second is false if the thread has
 * ended. */
void account_read_process(const struct ledger *ledger, struct process_account *process);
bool account_read_thread(const struct ledger *ledger, struct thread_account *thread);
void account_note_run(struct account *account, uint64_t end, uint64_t length);

/* Counts a weight as paid. `thread` may be NULL. */
void account_book(struct ledger *ledger, struct process_account *process, struct thread_account *thread,
                  uint64_t weight);
/* Books a weight, and adds it to that of the thread's held sample. */
void account_pay(struct ledger *ledger, struct thread_account *thread, uint64_t weight);
/* Writes the held sample out, if there is one. */
void account_release_sample(struct ledger *ledger, struct thread_account *thread);
