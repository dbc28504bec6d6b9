/* The timer sampler, for the time that perf events may not sample: all of it, or that in the kernel. Its
 * handler copies a thread's registers and stack into the recorder's sample pool, and does nothing else. For
 * the control thread alone. */
#pragma once

#include "agent/core/sampling/thread_timers.h"

/* What a runtime does in the signal handler beside each sample. `is_unpaired`: there is no such sample. */
typedef void sample_companion(const ucontext_t *context, bool is_unpaired);

/* It runs beside the timers' samples, and those of perf events that signal. False if the signal is not to be
 * had. */
bool sampler_set_companion(sample_companion *companion);
/* Takes the pool's descriptor over, whether or not it succeeds. */
bool sampler_start(int pool_fd, uint64_t period, enum timer_scope scope);
/* Runs the companion alone, for a profiler that knows nothing of us. */
void sampler_start_unpaired(void);
/* True if the host has closed the pool's descriptor. */
bool sampler_has_lost_pool(void);
/* Safe if it does not run. */
void sampler_stop(void);
