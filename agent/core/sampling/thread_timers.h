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

/* Time in the kernel always counts. */
enum timer_scope {
	TIMERS_FOR_ALL,
	TIMERS_FOR_KERNEL,
	TIMERS_UNTIL_SIGNALLED, /* user code counts until thread_timers_note_signalled */
};

/* False if no thread could be given a timer. */
bool thread_timers_start(uint64_t period, enum timer_scope scope, timer_handler *handler);
/* A perf event has signalled the calling thread. Async-signal-safe. */
void thread_timers_note_signalled(void);
bool thread_timers_are_running(void);
/* Gives the calling thread a timer. Any thread may call this as it starts. */
void thread_timers_add_self(void);
/* Adds timers for threads that started without calling thread_timers_add_self, and deletes those of threads
 * that have ended. */
void thread_timers_refresh(void);
/* Arms every timer again. From Linux 6.13 on, a timer stops for good once its signal has been ignored. */
void thread_timers_renew(void);
/* Stops the timers, and waits for running handlers. Returns false if one of them does not return. */
bool thread_timers_stop(void);
/* For a forked child, which inherits no timers. Async-signal-safe. */
void thread_timers_forget(void);
