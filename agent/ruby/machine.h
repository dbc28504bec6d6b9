/* What the hook does in the host's own instructions. A file that is named for the architecture implements it.
 * Async-signal-safe. */
#pragma once

#include <stddef.h>
#include <stdint.h>

/* Returns how many bytes it did not copy. After a fault in it, go on at copy_gives_up. */
size_t copy_or_fault(void *target, uint64_t address, size_t size);
extern const char copy_gives_up[];

/* The address that the JIT's code at `at` loads as a constant, or 0. */
uint64_t machine_loaded_constant(const uint8_t *at, const uint8_t *end);
/* How far from `at` a conditional jump there leads, or 0. */
int64_t machine_branch_distance(const uint8_t *at, const uint8_t *end);
