/* Runs a function of the agent's on each new thread of the host, before the thread's own code. */
#pragma once

#include <stdbool.h>

/* NULL ends it. False if new threads cannot be seen. For the control thread alone. */
bool thread_starts_watch(void (*on_start)(void));
