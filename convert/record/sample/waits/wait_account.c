#include "convert/record/sample/waits/wait_account.h"

#include "common/base/clock.h"
#include "common/base/hash.h"

/* Less than this is carried over to a later sample. An event loop's briefest rest must show at its time. */
#define LEAST_UNSEEN (40 * MICROSECOND)
#define LEAST_DELAY (200 * MICROSECOND)
/* Without switches, the counters of a running thread are behind by up to the slowest kernel's tick. */
#define COUNTERS_LAG (10 * MILLISECOND)

static const struct held_stack no_stack = {SLOT_NONE};

static void emit(struct wait_account *account, uint64_t start, uint64_t length, struct held_stack stack,
                 struct booked_waits *out)
{
	if (!length)
		return;
	vector_push(out, (struct booked_wait){{start, stack.slot, stack.flags}, length});
	account->latest_end = MAX(account->latest_end, start + length);
}

static struct held_stack with_flags(struct held_stack stack, uint8_t flags)
{
	return (struct held_stack){stack.slot, stack.flags | flags};
}

/* Gives each sum a sample, and lays those end to end between `since` and `until`. */
static void emit_sums(struct wait_account *account, uint64_t since, uint64_t until, bool is_last,
                      struct booked_waits *out)
{
	struct held_stack lent = with_flags(account->lender, WAIT_STACK_IS_BORROWED);
	const struct {
		uint64_t *amount, least;
		struct held_stack stack;
	} sums[] = {
		{&account->unseen, LEAST_UNSEEN, lent},
		{&account->unseen_delay, LEAST_DELAY, with_flags(lent, WAIT_IS_FOR_PROCESSOR)},
		{&account->preempted,
	         LEAST_DELAY,
	         {SLOT_RUNNING, WAIT_STACK_IS_BORROWED | WAIT_IS_FOR_PROCESSOR}},
	};
	for (size_t i = 0; i < ARRAY_SIZE(sums); i++) {
		uint64_t amount = *sums[i].amount;
		if (amount < sums[i].least && !is_last)
			continue;
		emit(account, MIN(MAX(since, account->latest_end), until - amount), amount, sums[i].stack,
		     out);
		*sums[i].amount = 0;
	}
}

static void begin_wait(struct wait_account *account, uint64_t start)
{
	account->start = start;
	account->stack = no_stack;
}

void wait_account_open(struct wait_account *account, const struct thread_news *news)
{
	*account = (struct wait_account){news->counters, news->time - news->counters.cpu_time, news->time,
	                                 .lender = no_stack};
	begin_wait(account, news->is_blocked ? news->time : 0);
}

/* A wait of length L escapes the looks with a chance of 1 - L / gap. If seen waits become the lender
 * with that chance, they do so in proportion to the unseen time of their like. On a busy machine, looks are
 * further apart than their interval. */
static bool may_lend(const struct wait_account *account, uint64_t length, uint64_t gap, uint64_t interval)
{
	uint64_t span = MIN(MAX(gap, interval), longest_short_wait(interval));
	return length <= hash_word(account->start) % (span + 1);
}

/* `delay` is the part at its end in which the thread had been woken. */
static void end_wait(struct wait_account *account, uint64_t end, uint64_t delay, uint64_t interval,
                     struct booked_waits *out)
{
	uint64_t length = end - account->start;
	account->booked += length;
	if (account->stack.slot == SLOT_NONE && length < longest_short_wait(interval)) {
		account->unseen += length - delay;
		account->unseen_delay += delay;
		return;
	}
	delay = delay < LEAST_DELAY ? 0 : delay;
	emit(account, account->start, length - delay, account->stack, out);
	emit(account, end - delay, delay, with_flags(account->stack, WAIT_IS_FOR_PROCESSOR), out);
}

/* The time off the processor since the last news, and what is known of how it divides. */
struct division {
	uint64_t rest;
	uint64_t wakes, unseen_count;
	uint64_t wake_delay, preempted;
};

static uint64_t take(struct division *division, uint64_t amount)
{
	amount = MIN(amount, division->rest);
	division->rest -= amount;
	return amount;
}

/* Each turn follows either a wake-up or a preemption, and the kernel counts only the sum of their delays. */
static struct division divide(const struct wait_account *account, const struct thread_news *news)
{
	uint64_t turns = less(news->counters.turns, account->counters.turns) ?: 1;
	uint64_t delay = less(news->counters.delay, account->counters.delay);
	struct division division = {less(news->time - news->counters.cpu_time, account->booked),
	                            .unseen_count = less(news->blocks, news->is_blocked)};
	division.wakes = division.unseen_count + (account->start != 0);
	division.wake_delay = delay * MIN(division.wakes, turns) / turns;
	division.preempted = delay - division.wake_delay;
	return division;
}

/* Without switches, the waits at the two ends of an interval share its blocked time evenly. */
static uint64_t estimate_end(const struct wait_account *account, const struct thread_news *news,
                             const struct division *division, uint64_t interval)
{
	uint64_t since = MAX(news->since, account->start), gap = less(news->time, since);
	uint64_t blocked = less(division->rest, since - account->start + division->preempted);
	uint64_t share = news->blocks ? MIN(blocked, gap) / 2 : MIN(blocked, gap / 2);
	/* A loss of switches is told late, so a thread that seemed unchanged may have run. */
	return MIN(since + MIN(share, longest_short_wait(interval)), account->start + division->rest);
}

static uint64_t estimate_head(const struct thread_news *news, const struct division *division, bool had_wait,
                              uint64_t interval)
{
	uint64_t share = division->unseen_count && !had_wait ? division->rest / 2 : division->rest;
	return MIN(MIN(share, less(news->time, news->since)), longest_short_wait(interval));
}

static void close_seen_wait(struct wait_account *account, const struct thread_news *news,
                            struct division *division, uint64_t interval, struct booked_waits *out)
{
	uint64_t end = news->has_switches ? MAX(news->woke, account->start)
	                                  : estimate_end(account, news, division, interval);
	uint64_t length = end - account->start;
	take(division, length);
	/* It has its share of the delays, and all that cannot have been elsewhere. */
	uint64_t elsewhere = division->wake_delay - division->wake_delay / division->wakes;
	uint64_t delay = MIN(length, division->wake_delay - MIN(elsewhere, division->rest));
	division->wake_delay -= delay;
	end_wait(account, end, delay, interval, out);
	uint64_t known_length = news->has_switches ? length - delay : less(news->since, account->seen);
	if (account->stack.slot != SLOT_NONE && may_lend(account, known_length, news->gap, interval))
		account->lender = account->stack;
	begin_wait(account, 0);
}

void wait_account_update(struct wait_account *account, const struct thread_news *news, uint64_t interval,
                         struct booked_waits *out)
{
	if (news->counters.turns == account->counters.turns && !news->blocks && !news->has_switches)
		return;
	struct division division = divide(account, news);
	bool had_wait = account->start;
	if (had_wait)
		close_seen_wait(account, news, &division, interval, out);
	uint64_t between = division.rest;
	account->preempted += take(&division, division.preempted);
	uint64_t head = news->is_blocked && !news->has_switches
	                        ? take(&division, estimate_head(news, &division, had_wait, interval))
	                        : 0;
	if (division.unseen_count) {
		bool was_late =
			!news->has_switches && less(news->time, news->since) > longest_short_wait(interval);
		account->unseen_delay += take(&division, division.wake_delay);
		uint64_t missed = take(&division, was_late ? division.rest : news->missed);
		emit(account, MAX(news->since, account->latest_end), missed, no_stack, out);
		account->unseen += take(&division, division.rest);
	}
	/* The rest was taken by interrupts or a hypervisor. */
	account->preempted += take(&division, less(division.rest, news->has_switches ? 0 : COUNTERS_LAG));
	account->booked += between - division.rest - head;
	account->counters = news->counters;
	emit_sums(account, news->since, news->time - head, false, out);
	if (news->is_blocked)
		begin_wait(account, news->time - head);
}

enum stack_slot wait_account_take_stack(struct wait_account *account, uint64_t time)
{
	account->seen = time;
	account->stack = (struct held_stack){account->lender.slot == SLOT_FIRST ? SLOT_SECOND : SLOT_FIRST};
	return account->stack.slot;
}

void wait_account_cut(struct wait_account *account, uint64_t time, struct booked_waits *out)
{
	if (!account->start || time <= account->start)
		return;
	emit(account, account->start, time - account->start, account->stack, out);
	account->booked += time - account->start;
	account->start = time;
}

void wait_account_close(struct wait_account *account, uint64_t time, struct booked_waits *out)
{
	emit_sums(account, 0, account->start ?: time, true, out);
	wait_account_cut(account, time, out);
}
