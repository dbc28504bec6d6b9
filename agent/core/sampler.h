/* The timer sampler, for machines that deny perf events. Its handler copies a thread's registers and stack into
 * the recorder's sample pool, and does nothing else. For the control thread alone. */
#pragma once

#include <stdbool.h>
#include <stdint.h>

/* Takes the pool's descriptor over, whether or not it succeeds. */
bool sampler_start(int pool_fd, uint64_t period);
/* Safe if it does not run. */
void sampler_stop(void);
