/* A copy whose faults can be told by their pc. A file that is named for the architecture implements it.
 * Async-signal-safe. */
#pragma once

#include <stddef.h>
#include <stdint.h>

/* Returns how many bytes it did not copy. After a fault in it, go on at copy_gives_up. */
size_t copy_or_fault(void *target, uint64_t address, size_t size);
extern const char copy_gives_up[];
