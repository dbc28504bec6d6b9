/* The timer sampler, for the time that perf events may not sample: all of it, or that in the kernel. Its
 * handler copies a thread's registers and stack into the recorder's sample pool, and does nothing else. For
 * the control thread alone. */
#pragma once

#include "agent/core/sampling/thread_timers.h"

/* A function that a runtime's agent runs in the signal handler with each sample, to copy its side stack.
 * `is_unpaired` is true if no sample was taken with this signal. */
typedef void sample_companion(const ucontext_t *context, bool is_unpaired);

/* The companion runs with each timer sample, and each sample of a perf event that signals. Returns false if
 * the signal handler cannot be installed. */
bool sampler_set_companion(sample_companion *companion);
/* The same without a companion, for the sake of deep stacks. */
bool sampler_take_perf_signals(void);
/* Takes the pool's descriptor over, whether or not it succeeds. */
bool sampler_start(int pool_fd, uint64_t period, enum timer_scope scope);
/* Runs the companion from timers without taking samples, for when another profiler, such as stock perf, takes
 * those. */
void sampler_start_unpaired(void);
/* True if the host has closed the pool's descriptor. */
bool sampler_has_lost_pool(void);
/* Does nothing if the sampler is not running. */
void sampler_stop(void);
