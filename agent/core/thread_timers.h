/* A CPU-time timer for each thread of the process, which sends that thread the sample signal.
 *
 * The kernel looks at such timers only at its ticks. So they run on the clock that counts ticks, and each
 * thread starts at a random point of its period. A thread then has the chance of a sample that its CPU time
 * calls for, however short it is. For the control thread alone, unless a function says otherwise. */
#pragma once

#include <stdbool.h>
#include <stdint.h>
#include <ucontext.h>

struct timer_tick {
	uint64_t weight; /* whole periods: several after a long system call */
	bool in_kernel;  /* the context is then that of the return to user code */
};

/* Runs in a signal handler. */
typedef void timer_handler(const ucontext_t *context, struct timer_tick tick);

/* Time in user code counts for each thread's first `user_limit` nanoseconds of it, and time in the kernel
 * always. False if no thread could be given a timer. */
bool thread_timers_start(uint64_t period, uint64_t user_limit, timer_handler *handler);
bool thread_timers_are_running(void);
/* For any thread, as it starts. */
void thread_timers_add_self(void);
/* Finds the threads that have started without that call, and those that have ended. */
void thread_timers_refresh(void);
/* From Linux 6.13 on, a timer stays still for good once its signal has been ignored. This sets all anew. */
void thread_timers_renew(void);
/* True once no handler runs any more; false if one is stuck. */
bool thread_timers_stop(void);
/* For a forked child, which inherits no timers. Async-signal-safe. */
void thread_timers_forget(void);
