/* One thread's waits, from made-up news of it. */
#include "tests/unit/unit.h"

#include "common/base/clock.h"
#include "convert/record/sample/waits/wait_account.h"

#define INTERVAL (5 * MILLISECOND)
#define WAIT (6 * MILLISECOND)
#define WORK MILLISECOND

/* The thread does nothing but work and wait by turns. Each look finds it in a wait, and comes after
 * `per_look` of them. Returns the percentage of its waiting time that has no stack. */
static unsigned percentage_without_stack(unsigned per_look)
{
	struct wait_account account;
	struct booked_waits waits = {0};
	struct thread_news news = {SECOND, .blocks = per_look, .is_blocked = true, .has_switches = true,
	                           .gap = per_look * (WAIT + WORK)};
	wait_account_open(&account, &news);
	for (int look = 0; look < 200; look++) {
		wait_account_take_stack(&account, news.time + WAIT / 2);
		news.since = news.woke = news.time + WAIT;
		news.time += news.gap;
		news.counters.cpu_time += per_look * WORK;
		news.counters.turns += per_look;
		wait_account_update(&account, &news, INTERVAL, &waits);
	}
	uint64_t total = 0, without_stack = 0;
	vector_each (wait, &waits) {
		total += wait->length;
		without_stack += wait->fields.slot == SLOT_NONE ? wait->length : 0;
	}
	vector_free(&waits);
	assert_int_equal(total, 200 * per_look * WAIT);
	return 100 * without_stack / (total ?: 1);
}

TEST(waits_that_late_looks_miss_borrow_the_stack_of_their_like)
{
	for (unsigned per_look = 1; per_look <= 4; per_look++)
		assert_in_range(percentage_without_stack(per_look), 0, 2);
}

int main(void)
{
	const struct CMUnitTest tests[] = {
		cmocka_unit_test(waits_that_late_looks_miss_borrow_the_stack_of_their_like),
	};
	return cmocka_run_group_tests(tests, NULL, NULL);
}
