/* Inline allocations in optimised code. Each jumps to a slow path at the code's end if the heap has no room,
 * or if the allocation is to be sampled. The compilers often give that path no position. */
#pragma once

#include "common/vm/v8/v8_tiers.h"

/* True if such a jump starts at that offset. The function must have its instructions. */
bool is_allocation_jump(const struct compiled_function *compiled, uint32_t offset);
/* Gives each slow path the scope of its allocation. Call it after all other marks. */
void map_allocations(struct code_map *map, const struct compiled_function *compiled);
