/* The clock of all dumps, journals and recordings. Async-signal-safe. */
#pragma once

#include <stdint.h>
#include <time.h>

#define MICROSECOND ((uint64_t)1000)
#define MILLISECOND ((uint64_t)1000000)
#define SECOND ((uint64_t)1000000000)

/* The kernel's own CLOCK_MONOTONIC in nanoseconds, with which it stamps perf's samples. In a time namespace
 * that is not the process's, so the value is no deadline for a system call. Keeps errno. */
uint64_t clock_now(void);

static inline uint64_t clock_nanoseconds(struct timespec time)
{
	return time.tv_sec * SECOND + time.tv_nsec;
}

/* Any clock, as this process sees it. */
static inline uint64_t clock_read(clockid_t clock)
{
	struct timespec now = {0};
	clock_gettime(clock, &now);
	return clock_nanoseconds(now);
}

static inline struct timespec clock_timespec(uint64_t nanoseconds)
{
	return (struct timespec){(time_t)(nanoseconds / SECOND), (long)(nanoseconds % SECOND)};
}

/* For a loop that waits for something: naps, and returns 0 once the deadline has passed. */
static inline int clock_nap_until(uint64_t deadline)
{
	struct timespec nap = clock_timespec(2 * MILLISECOND);
	nanosleep(&nap, NULL);
	return clock_now() < deadline;
}
