/* TurboFan folds neighbouring allocations into one, which then has the line of the first. This turns that off
 * for the code that is compiled while allocations are sampled.
 *
 * It writes the flag itself. V8's API would also change the hash of all flags, and V8 would then reject every
 * code cache. Call both functions from one thread at a time. */
#pragma once

#include "agent/v8/host.h"

/* Does nothing if the flag is not found, is off already, or is frozen. */
void folding_suspend(const struct v8_host *host);
void folding_resume(void);
