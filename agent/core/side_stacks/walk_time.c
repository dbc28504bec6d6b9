#include "agent/core/side_stacks/walk_time.h"

#include <signal.h>
#include <stdatomic.h>

#include "common/base/alloc.h"
#include "common/base/clock.h"

enum { TIME_SHARE = 2, MOST_WALKS_IN_A_ROW = 3 };
#define MOST_SAVED_TIME (20 * MILLISECOND)

static _Atomic uint64_t time_is_spent_until;
static atomic_uint walks_in_a_row;

struct walk_time walk_time_begin(void)
{
	uint64_t now = clock_now(), spent_until = time_is_spent_until;
	uint64_t saved = now > spent_until ? MIN((now - spent_until) / TIME_SHARE, MOST_SAVED_TIME) : 0;
	return (struct walk_time){now, clock_read(CLOCK_THREAD_CPUTIME_ID) + saved, now + saved};
}

static uint64_t time_left(const struct walk_time *time)
{
	uint64_t used = clock_read(CLOCK_THREAD_CPUTIME_ID);
	return time->cpu_end - MIN(used, time->cpu_end);
}

bool walk_time_is_left(struct walk_time *time)
{
	uint64_t now = clock_now();
	if (now >= time->next_check)
		time->next_check = now + time_left(time);
	return now < time->next_check;
}

static bool is_next_sample_due(void)
{
	sigset_t pending = {0}; /* the kernel sets only its first word */
	return !sigpending(&pending) && !sigisemptyset(&pending);
}

/* Time is saved up also while the thread waits for a processor. On a busy machine it would therefore never
 * run out, and one walk would follow another. Two or three may do so by chance. */
void walk_time_end(const struct walk_time *time)
{
	walks_in_a_row = is_next_sample_due() ? walks_in_a_row + 1 : 0;
	uint64_t left = walks_in_a_row > MOST_WALKS_IN_A_ROW ? 0 : time_left(time);
	time_is_spent_until = left ? time->start - left * TIME_SHARE : clock_now();
}
