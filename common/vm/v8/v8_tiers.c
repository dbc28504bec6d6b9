#include "common/vm/v8/v8_tiers.h"

#include "common/base/alloc.h"
#include "common/vm/v8/v8_allocations.h"
#include "common/vm/v8/v8_bytecodes.h"

enum { DEEPEST_INLINING = 64 };

/* The table has the prologue's size, and then the size of each bytecode's code. */
static void map_sparkplug(struct code_map *map, const struct compiled_function *compiled)
{
	CLEANUP(buffer_free) struct buffer table_bytes = {0}, bytecode_bytes = {0};
	uint64_t bytecode = v8_baseline_bytecode(map->vm, compiled->code);
	if (!bytecode || !map->vm->bytecode_count)
		return;
	struct cursor sizes = v8_copy_bytes(map->vm, v8_code_table(map->vm, compiled->code), &table_bytes);
	struct cursor bytecodes = v8_copy_bytes(map->vm, v8_bytecodes(map->vm, bytecode), &bytecode_bytes);
	const uint8_t *first = bytecodes.at;
	code_map_mark(map, 0, code_map_bytecode_scope(map, 0, compiled->function, bytecode, -1), false);
	uint32_t offset = cursor_uleb(&sizes);
	for (size_t size; (size = v8_decode_bytecode(map->vm, bytecodes.at, cursor_left(&bytecodes)).size) &&
	                  !sizes.failed;
	     cursor_take(&bytecodes, size)) {
		code_map_mark(map, offset,
		              code_map_bytecode_scope(map, 0, compiled->function, bytecode,
		                                      (int32_t)(bytecodes.at - first)),
		              false);
		offset += cursor_uleb(&sizes);
	}
}

struct position_mapper {
	struct code_map *map;
	uint64_t function;
	struct v8_array deoptimization_data;
};

static uint32_t position_scope(const struct position_mapper *mapper, struct v8_position position, int depth)
{
	struct v8_inlined_call call;
	if (position.inlining < 0)
		return code_map_scope(mapper->map, 0, mapper->function, position.script_offset);
	if (depth == DEEPEST_INLINING ||
	    !v8_inlined_call(mapper->map->vm, mapper->deoptimization_data, position.inlining, &call))
		return 0;
	uint32_t caller = position_scope(mapper, call.caller, depth + 1);
	return caller ? code_map_scope(mapper->map, caller, call.function ?: mapper->function,
	                               position.script_offset)
	              : 0;
}

void map_trampolines(struct code_map *map, const struct compiled_function *compiled)
{
	struct v8_safepoints safepoints =
		v8_safepoints_start(map->vm, compiled->address, compiled->size, compiled->tier == V8_MAGLEV);
	for (struct v8_safepoint call; v8_safepoints_next(&safepoints, &call);)
		if (call.trampoline > 0)
			code_map_mark(map, call.trampoline - 1,
			              code_map_scope_at(map, call.return_offset - 1), false);
}

/* TurboFan's, and Maglev's where it has a position table. */
static void map_positions(struct code_map *map, const struct compiled_function *compiled)
{
	CLEANUP(buffer_free) struct buffer table_bytes = {0};
	struct position_mapper mapper = {map, compiled->function,
	                                 v8_deoptimization_data(map->vm, compiled->code)};
	struct v8_positions positions = v8_positions_start(
		map->vm, v8_copy_bytes(map->vm, v8_code_table(map->vm, compiled->code), &table_bytes));
	for (struct v8_position position; v8_positions_next(&positions, &position);)
		if (position.script_offset >= 0)
			code_map_mark(map, MAX(positions.code_offset, 0),
			              position_scope(&mapper, position, 0), false);
	if (mapper.deoptimization_data.count)
		map_trampolines(map, compiled);
	if (compiled->tier == V8_TURBOFAN)
		map_allocations(map, compiled);
}

bool map_compiled_function(struct code_map *map, const struct compiled_function *compiled)
{
	if (compiled->tier == V8_SPARKPLUG)
		map_sparkplug(map, compiled);
	else if (compiled->tier == V8_MAGLEV && map->vm->version->maglev_lacks_positions)
		map_deoptimization_points(map, compiled);
	else
		map_positions(map, compiled);
	return code_map_finish(map, compiled->size);
}
