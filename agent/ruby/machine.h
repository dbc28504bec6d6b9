/* What the hook reads from the host's own instructions. A file that is named for the architecture implements
 * it. Async-signal-safe. */
#pragma once

#include <stdint.h>

/* The address that the JIT's code at `at` loads as a constant, or 0. */
uint64_t machine_loaded_constant(const uint8_t *at, const uint8_t *end);
/* How far from `at` a conditional jump there leads, or 0. */
int64_t machine_branch_distance(const uint8_t *at, const uint8_t *end);
