/* The timer sampler, for machines that deny perf events. Its handler copies a thread's registers and stack
 * into the recorder's sample pool, and does nothing else. For the control thread alone. */
#pragma once

#include <stdbool.h>
#include <stdint.h>
#include <ucontext.h>

/* What a runtime does in the signal handler beside each sample. `is_unpaired`: there is no such sample. */
typedef void sample_companion(const ucontext_t *context, bool is_unpaired);

/* Takes the pool's descriptor over, whether or not it succeeds. `companion` may be NULL. */
bool sampler_start(int pool_fd, uint64_t period, sample_companion *companion);
/* Runs the companion alone, for a profiler that knows nothing of us. */
void sampler_start_unpaired(sample_companion *companion);
/* Safe if it does not run. */
void sampler_stop(void);
