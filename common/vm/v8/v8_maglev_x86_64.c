/* Maps Maglev code that has no sound position table, from the places where it could deoptimize.
 *
 * A call's frames are exact. A check's are those of the latest checkpoint, from which the interpreter would
 * resume: Maglev makes a new one only after a side effect or where paths meet, so it may be many lines back.
 * Calls and new checkpoints are therefore taken as anchors, and the code between two is aligned with the
 * bytecode between them. */
#include "common/base/alloc.h"
#include "common/base/hash.h"
#include "common/vm/v8/v8_alignment.h"
#include "common/vm/v8/v8_allocations.h"
#include "common/vm/v8/v8_landmarks_x86_64.h"
#include "common/vm/v8/v8_tiers.h"

/* The prologue has no landmarks. */
enum { FIRST_SCANNED = 4 };

struct anchor_mapper {
	struct code_map *map;
	const struct compiled_function *compiled;
	struct v8_translations translations;
	struct v8_aligner aligner;
	struct v8_place anchor;                            /* the last one */
	struct buffer landmarks;                           /* since then */
	uint64_t checkpoints[V8_MOST_UNFOLDED_FRAMES + 1]; /* a hash of the latest, by its count of frames */
	uint32_t first_exit, scanned, last_marked;
};

/* The scope in one of a place's frames. */
static uint32_t scope_in(struct code_map *map, const struct v8_place *place, uint32_t depth,
                         int32_t bytecode_offset)
{
	uint32_t scope = 0;
	for (uint32_t i = 0; i <= depth && (scope || !i); i++)
		scope = code_map_bytecode_scope(
			map, scope, place->frames[i].function, place->frames[i].bytecode,
			i < depth ? place->frames[i].bytecode_offset : bytecode_offset);
	return scope;
}

/* What lies nearer to the instruction that ends at `end` than to the one before is likely to share its scope.
 */
static void mark(struct anchor_mapper *mapper, uint32_t end, uint32_t scope, bool is_exact)
{
	if (!scope || end <= mapper->last_marked)
		return;
	code_map_mark(mapper->map, mapper->last_marked + (end - mapper->last_marked) / 2, scope, true);
	if (is_exact) {
		code_map_mark(mapper->map, end - 1, scope, false);
		code_map_mark(mapper->map, end, scope, true);
	}
	mapper->last_marked = end;
}

/* Returns the last landmark that was matched, which is zeroed if there is none. */
static struct v8_landmark mark_landmarks_up_to(struct anchor_mapper *mapper, const struct v8_place *next)
{
	struct v8_landmark *landmarks = BUFFER_ITEMS(mapper->landmarks, struct v8_landmark), last = {0};
	size_t count = BUFFER_COUNT(mapper->landmarks, struct v8_landmark);
	v8_align(&mapper->aligner, &mapper->anchor, next, landmarks, count);
	for (size_t i = 0; i < count; i++) {
		if (!landmarks[i].place)
			continue;
		last = landmarks[i];
		mark(mapper, last.end, scope_in(mapper->map, last.place, last.depth, last.bytecode_offset),
		     false);
	}
	mapper->landmarks.size = 0;
	return last;
}

static void add_anchor(struct anchor_mapper *mapper, uint32_t end, const struct v8_place *place)
{
	uint32_t depth = place->count - 1;
	struct v8_landmark last = mark_landmarks_up_to(mapper, place);
	mapper->anchor = *place;
	int32_t *offset = &mapper->anchor.frames[depth].bytecode_offset;
	if (place->is_checkpoint && last.place == place && last.depth == depth)
		*offset = MAX(*offset, last.bytecode_offset);
	mark(mapper, end, scope_in(mapper->map, place, depth, *offset), !place->is_checkpoint);
}

static bool unfold(const struct anchor_mapper *mapper, uint32_t point, struct v8_place *place)
{
	place->count = v8_translations_unfold(&mapper->translations, point, place->frames);
	return place->count;
}

/* A function's checkpoint outlasts those of the functions that are inlined after it. */
static void note_check(struct anchor_mapper *mapper, uint32_t start, uint32_t point)
{
	struct v8_place place = {.is_checkpoint = true};
	if (!unfold(mapper, point, &place))
		return;
	uint64_t hash = 0;
	for (size_t i = 0; i < place.count; i++)
		hash = hash_bytes(&place.frames[i].bytecode_offset, sizeof(int32_t),
		                  hash ^ place.frames[i].bytecode);
	if (mapper->checkpoints[place.count] == hash)
		return;
	add_anchor(mapper, start, &place);
	for (size_t count = place.count; count < ARRAY_SIZE(mapper->checkpoints); count++)
		mapper->checkpoints[count] = count == place.count ? hash : 0;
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

/* Bytes that merely look like a jump will hardly also land on an exit, or even within the code. */
static uint16_t follow_jump(struct anchor_mapper *mapper, uint32_t start, struct x86_landmark jump)
{
	int64_t target = (int64_t)start + jump.size + jump.distance, point = point_with_exit(mapper, target);
	if (is_allocation_jump(mapper->compiled, start))
		return V8_ALLOCATES;
	if (point < 0)
		return target > start && target < mapper->first_exit ? V8_BRANCHES : 0;
	note_check(mapper, start, point);
	return x86_checked_operation(mapper->compiled->instructions + start);
}

static void scan_up_to(struct anchor_mapper *mapper, uint32_t end)
{
	const struct compiled_function *compiled = mapper->compiled;
	if (!compiled->instructions || compiled->size < X86_LONGEST_LANDMARK)
		return;
	uint32_t limit = MIN(end, compiled->size - X86_LONGEST_LANDMARK + 1);
	for (struct x86_landmark found;
	     (found = x86_next_landmark(compiled->instructions, &mapper->scanned, limit)).size;
	     mapper->scanned++) {
		uint16_t operation =
			found.is_jump ? follow_jump(mapper, mapper->scanned, found) : found.operation;
		/* A false landmark must not reach over a call's return address, which is exact. */
		if (operation && mapper->scanned + found.size < end)
			buffer_put(&mapper->landmarks,
			           &(struct v8_landmark){mapper->scanned + found.size, operation},
			           sizeof(struct v8_landmark));
	}
}

void map_deoptimization_points(struct code_map *map, const struct compiled_function *compiled)
{
	CLEANUP(buffer_free) struct buffer translation_bytes = {0};
	struct anchor_mapper mapper = {map,
	                               compiled,
	                               v8_translations_open(map->vm, compiled->code, &translation_bytes),
	                               {map->vm},
	                               .scanned = FIRST_SCANNED};
	if (!mapper.translations.point_count)
		return;
	mapper.first_exit = v8_translations_exit(&mapper.translations, 0);
	struct v8_safepoints safepoints =
		v8_safepoints_start(map->vm, compiled->address, compiled->size, true);
	for (struct v8_safepoint call; v8_safepoints_next(&safepoints, &call);) {
		struct v8_place place = {0};
		scan_up_to(&mapper, call.return_offset);
		if (call.deoptimization_index >= 0 && unfold(&mapper, call.deoptimization_index, &place))
			add_anchor(&mapper, call.return_offset, &place);
	}
	scan_up_to(&mapper, mapper.first_exit);
	mark_landmarks_up_to(&mapper, &(struct v8_place){0});
	map_trampolines(map, compiled);
	map_allocations(map, compiled);
	v8_aligner_free(&mapper.aligner);
	buffer_free(&mapper.landmarks);
}
