/* Runs a function of the agent's on each new thread of the host, before the thread's own code. */
#pragma once

#include <stdbool.h>

/* Passing NULL stops watching. Returns false if thread creation cannot be intercepted. Call it from the
 * control thread only. */
bool thread_starts_watch(void (*on_start)(void));
