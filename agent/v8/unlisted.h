/* Optimised code that V8 leaves out when it lists what exists, because no function points at it: what a
 * running loop was switched to, and what has been replaced but is still on the stack. Code that was listed
 * before the scripts of its inlined functions had their lines is recorded anew too. */
#pragma once

#include "agent/v8/host.h"

/* Call on the isolate's thread, right after V8's own listing, whose first load had `first_index`. */
void record_unlisted_code(const struct v8_host *host, void *isolate, uint64_t first_index);
