/* At a high rate, walking a deep stack can take until the next sample is due, and the program would never
 * run. So the walks of the program's threads get half of the time, of which they can save up a little.
 * Async-signal-safe and thread-safe. */
#pragma once

#include <stdbool.h>
#include <stdint.h>

/* The time that one walk may take. It is the thread's CPU time, so that losing the processor cuts no
 * stack. */
struct walk_time {
	uint64_t start, cpu_end;
	uint64_t next_check; /* by the ordinary clock, which needs no system call */
};

struct walk_time walk_time_begin(void);
bool walk_time_is_left(struct walk_time *time);
/* Saves up what the walk has not used. */
void walk_time_end(const struct walk_time *time);
