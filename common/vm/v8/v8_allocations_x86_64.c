/* Maps the calls in the slow paths of inline allocations, for the compilers that give those no position. */
#include "common/base/vector.h"
#include "common/vm/v8/v8_landmarks_x86_64.h"
#include "common/vm/v8/v8_tiers.h"

/* A slow path saves registers, and then calls. */
enum { FARTHEST_CALL = 512 };

static void list_calls(const struct code_map *map, const struct compiled_function *compiled,
                       struct buffer *calls)
{
	struct v8_safepoints safepoints =
		v8_safepoints_start(map->vm, compiled->address, compiled->size, compiled->tier == V8_MAGLEV);
	for (struct v8_safepoint call; v8_safepoints_next(&safepoints, &call);)
		buffer_put(calls, &call, sizeof(call));
}

/* TurboFan has a position for the code that fills the object in. Maglev's has been inferred for the jump. */
void map_allocations(struct code_map *map, const struct compiled_function *compiled)
{
	CLEANUP(buffer_free) struct buffer listed = {0};
	struct x86_allocation found;
	for (uint32_t offset = 0; compiled->instructions && offset < compiled->size; offset++) {
		if (!x86_allocation_at(compiled->instructions, compiled->size, offset, &found))
			continue;
		if (!listed.size)
			list_calls(map, compiled, &listed);
		const struct v8_safepoint *calls = BUFFER_ITEMS(listed, struct v8_safepoint);
		size_t count = BUFFER_COUNT(listed, struct v8_safepoint),
		       next = array_count_up_to(calls, count, return_offset, found.slow_path);
		if (next < count && calls[next].return_offset - found.slow_path < FARTHEST_CALL)
			code_map_copy_mark(
				map, compiled->tier == V8_MAGLEV ? found.jump_end - 1 : found.object_start,
				(uint32_t)found.slow_path, calls[next].return_offset);
	}
}
