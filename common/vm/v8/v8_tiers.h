/* Fills a code map from the tables that each of V8's compilers leaves. */
#pragma once

#include "common/vm/v8/v8_code_map.h"
#include "common/vm/v8/v8_names.h"

struct compiled_function {
	uint64_t function, code;
	uint64_t address;            /* of its first instruction, in the VM's memory */
	const uint8_t *instructions; /* those, or a copy; NULL unless they are x86-64's */
	uint32_t size;
	enum v8_tier tier;
};

/* Fills and finishes a map that has been reset. False if memory ran out. */
bool map_compiled_function(struct code_map *map, const struct compiled_function *compiled);

/* Maglev's in Node 24 and 26: exact at each call, and inferred in between. */
void map_deoptimization_points(struct code_map *map, const struct compiled_function *compiled);
/* A deoptimized caller returns to a trampoline at the code's end, which must read as the call that it stands
 * for. */
void map_trampolines(struct code_map *map, const struct compiled_function *compiled);
