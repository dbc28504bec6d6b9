/* The tables in an isolate that lead to all of its scripts and builtins, with no walk over its heap. They are
 * found by what they hold, since V8 does not export their places. */
#pragma once

#include "common/vm/v8/v8_objects.h"

/* Byte offsets in the isolate, and a count. */
struct v8_roots {
	uint32_t scripts, builtin_entries;
	uint32_t builtin_count;
};

/* `builtins_size` is that of all their instructions. The search follows words that may be no pointers, so the
 * VM's memory must be a guarded one. False if a table is not found. */
bool v8_find_roots(const struct v8 *vm, uint64_t isolate, uint64_t builtins_size, struct v8_roots *roots);
/* It may lie in a copy of the builtins that V8 has mapped into the isolate's code range. */
uint64_t v8_builtin_entry(const struct v8 *vm, const struct v8_roots *roots, uint64_t isolate,
                          uint32_t number);
/* Weak references, some of them cleared. When V8 drops those, the others keep their order. */
struct v8_array v8_all_scripts(const struct v8 *vm, const struct v8_roots *roots, uint64_t isolate);
