/* Maps Maglev code that has no sound position table, from the places where it could deoptimize. */
#include "common/base/alloc.h"
#include "common/vm/v8_tiers.h"
#include "common/vm/v8_translation.h"

/* x86-64: a conditional jump with a 32-bit distance. */
enum { JUMP_ESCAPE = 0x0f, JUMP_OPCODES = 0x80, JUMP_OPCODE_MASK = 0xf0, JUMP_SIZE = 6 };

struct anchor_mapper {
	struct code_map *map;
	const struct compiled_function *compiled;
	struct v8_translations translations;
	uint32_t first_exit, scanned, last_anchor;
};

static uint32_t point_scope(const struct anchor_mapper *mapper, uint32_t point)
{
	struct v8_unfolded_frame frames[V8_MOST_UNFOLDED_FRAMES];
	size_t count = v8_translations_unfold(&mapper->translations, point, frames);
	uint32_t scope = 0;
	for (size_t i = 0; i < count && (scope || !i); i++)
		scope = code_map_bytecode_scope(mapper->map, scope, frames[i].function, frames[i].bytecode,
		                                frames[i].bytecode_offset);
	return scope;
}

/* The instruction that ends at `end` is exactly the point's. What lies nearer to it than to another is likely
 * so. */
static void anchor(struct anchor_mapper *mapper, uint32_t end, uint32_t point)
{
	uint32_t scope = point_scope(mapper, point);
	if (!scope || end <= mapper->last_anchor)
		return;
	code_map_mark(mapper->map, mapper->last_anchor + (end - mapper->last_anchor) / 2, scope, true);
	code_map_mark(mapper->map, end - 1, scope, false);
	code_map_mark(mapper->map, end, scope, true);
	mapper->last_anchor = end;
}

/* The eager point whose exit is at an offset, or -1. Exits are in the points' order. */
static int64_t point_with_exit(const struct anchor_mapper *mapper, int64_t offset)
{
	uint32_t low = 0, high = offset >= mapper->first_exit && offset < mapper->compiled->size
	                                 ? mapper->translations.eager_count
	                                 : 0;
	while (low < high) {
		uint32_t middle = low + (high - low) / 2;
		int32_t exit = v8_translations_exit(&mapper->translations, middle);
		if (exit == offset)
			return middle;
		*(exit < offset ? &low : &high) = middle + (exit < offset);
	}
	return -1;
}

/* Bytes that merely look like a jump will hardly also land on an exit. */
static void anchor_checks_before(struct anchor_mapper *mapper, uint32_t end)
{
	const uint8_t *code = mapper->compiled->instructions;
	for (; code && mapper->scanned + JUMP_SIZE <= end; mapper->scanned++) {
		const uint8_t *at = code + mapper->scanned;
		int32_t distance;
		if (at[0] != JUMP_ESCAPE || (at[1] & JUMP_OPCODE_MASK) != JUMP_OPCODES)
			continue;
		memcpy(&distance, at + 2, sizeof(distance));
		int64_t point = point_with_exit(mapper, (int64_t)mapper->scanned + JUMP_SIZE + distance);
		if (point >= 0)
			anchor(mapper, mapper->scanned + JUMP_SIZE, point);
	}
}

void map_deoptimization_points(struct code_map *map, const struct compiled_function *compiled)
{
	CLEANUP(buffer_free) struct buffer translation_bytes = {0};
	struct anchor_mapper mapper = {map, compiled,
	                               v8_translations_open(map->vm, compiled->code, &translation_bytes)};
	if (!mapper.translations.point_count)
		return;
	mapper.first_exit = v8_translations_exit(&mapper.translations, 0);
	struct v8_safepoints safepoints =
		v8_safepoints_start(map->vm, compiled->address, compiled->size, true);
	for (struct v8_safepoint call; v8_safepoints_next(&safepoints, &call);) {
		anchor_checks_before(&mapper, call.return_offset);
		if (call.deoptimization_index >= 0)
			anchor(&mapper, call.return_offset, call.deoptimization_index);
	}
	anchor_checks_before(&mapper, MIN(mapper.first_exit, compiled->size));
	map_trampolines(map, compiled);
}
