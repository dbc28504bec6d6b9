/* Puts a function of the agent's in front of one of libc's, for the whole process, as LD_PRELOAD would have.
 * It covers the libraries that are loaded, those that are loaded later, and dlsym. It cannot be undone. */
#pragma once

#include <stdbool.h>

/* Sets `original` before any call can reach `replacement`. False if the process does not allow it. It takes
 * the dynamic loader's lock. */
bool interpose(const char *name, void *replacement, void **original);
