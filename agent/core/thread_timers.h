/* A CPU-time timer for each thread of the process, which signals that thread. The signal is a real-time one
 * that the host does not use, so SIGPROF and its handlers stay the host's. For the control thread alone. */
#pragma once

#include <stdbool.h>
#include <stdint.h>
#include <ucontext.h>

/* Runs in a signal handler. Timers fire at the kernel's ticks only, so `weight` may be several periods. */
typedef void timer_handler(const ucontext_t *context, uint64_t weight);

/* How often thread_timers_refresh is due. */
enum { THREAD_TIMERS_REFRESH_MS = 20 };

/* False if no thread could be given a timer. */
bool thread_timers_start(uint64_t period, timer_handler *handler);
bool thread_timers_are_running(void);
/* Finds new threads, and moves to another signal if the host has taken ours. */
void thread_timers_refresh(void);
/* True once no handler runs any more; false if one is stuck. */
bool thread_timers_stop(void);
/* For a forked child, which inherits no timers. */
void thread_timers_forget(void);
