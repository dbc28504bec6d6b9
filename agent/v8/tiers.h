/* Fills a code map from the tables that each of V8's compilers leaves. */
#pragma once

#include "agent/v8/code_map.h"
#include "agent/v8/host.h"
#include "common/vm/v8_names.h"

struct compiled_function {
	uint64_t function, code;
	const uint8_t *instructions;
	uint32_t size;
	enum v8_tier tier;
};

void map_sparkplug(struct code_map *map, const struct compiled_function *compiled,
                   const struct v8_host *host);
/* TurboFan's, and Maglev's where it has a position table. */
void map_positions(struct code_map *map, const struct compiled_function *compiled);
/* Maglev's in Node 24 and 26: exact at each call, and in between by the nearest call or check. */
void map_deoptimization_points(struct code_map *map, const struct compiled_function *compiled);
/* A deoptimized caller returns to a trampoline at the code's end, which must read as the call that it stands
 * for. */
void map_trampolines(struct code_map *map, const struct compiled_function *compiled);
