/* Divides the time that one thread spends off the processor into waits, given what each look at it has found.
 *
 * The total is exact: it is the thread's age less its CPU time. A wait that a look falls into has its own
 * stack. The waits that lie wholly between two looks are unseen, and borrow the stack of the latest short
 * wait that was seen. A look finds a wait in proportion to its length, so the lender is a fair pick of the
 * unseen time. Time spent preempted borrows the stack of the latest CPU sample.
 *
 * An account does no I/O, and takes no lock. */
#pragma once

#include "common/base/vector.h"
#include "convert/record/sample/waits/thread_probe.h"

/* What has happened to a thread since its last news. */
struct thread_news {
	uint64_t time; /* which the rest describes */
	struct thread_counters counters;
	uint64_t blocks;   /* how often it has blocked */
	bool is_blocked;   /* or it has been woken, and has not run yet */
	uint64_t since;    /* nothing happened before this */
	bool has_switches; /* which make the times exact, and tell the next two */
	uint64_t woke;     /* when it first ran again */
	uint64_t missed;   /* the time in unseen waits that were too long to count as short */
	uint64_t gap;      /* between the look that brings the news and the one before */
};

/* A wait, or the sum of some unseen ones. */
struct booked_wait {
	struct wait_fields fields;
	uint64_t length;
};

struct booked_waits {
	struct booked_wait *items;
	size_t count, capacity;
};

/* A stack in one of the thread's slots, or with SLOT_NONE the lack of one. */
struct held_stack {
	enum stack_slot slot;
	uint8_t flags; /* of the waits that have it */
};

struct wait_account {
	struct thread_counters counters;
	uint64_t booked; /* a time less the CPU time by then; what is later is in no wait yet */
	uint64_t latest_end;
	/* The wait that goes on. */
	uint64_t start; /* 0 if there is none */
	uint64_t seen;  /* when its stack was taken */
	struct held_stack stack, lender;
	/* Amounts that are counted as booked, and wait to be worth a sample. */
	uint64_t unseen, unseen_delay, preempted;
};

/* Counts from different sources may disagree by a little. */
static inline uint64_t less(uint64_t amount, uint64_t by)
{
	return amount - MIN(amount, by);
}

/* A wait of this length cannot lie between two looks, unless one was late. */
static inline uint64_t longest_short_wait(uint64_t interval)
{
	return 4 * interval;
}

/* Time counts from the news on. */
void wait_account_open(struct wait_account *account, const struct thread_news *news);
/* `interval` is the usual time between two looks. */
void wait_account_update(struct wait_account *account, const struct thread_news *news, uint64_t interval,
                         struct booked_waits *out);
/* Gives the wait that goes on a stack. Returns the slot that it must be put into. */
enum stack_slot wait_account_take_stack(struct wait_account *account, uint64_t time);
/* Books the wait that goes on up to `time`, from where it continues. */
void wait_account_cut(struct wait_account *account, uint64_t time, struct booked_waits *out);
/* Books all that is left. */
void wait_account_close(struct wait_account *account, uint64_t time, struct booked_waits *out);

static inline bool wait_account_lacks_stack(const struct wait_account *account)
{
	return account->start && account->stack.slot == SLOT_NONE;
}
