#include "common/vm/v8/v8_alignment.h"

#include "common/base/alloc.h"
#include "common/vm/v8/v8_bytecodes.h"

enum { LONGEST_DECODED = 6, WINDOW_SIZE = 128, MOST_SCORES = 1 << 20 };
/* Slow paths lie at the code's end in no order, so two neighbours there may be a whole function apart. The
 * search therefore goes no further than the landmarks can account for. */
enum { SPARE_BYTECODES = 64, BYTECODES_PER_LANDMARK = 24 };
enum { FUNCTION_END = INT32_MAX };

/* A bytecode that may have left a landmark. */
struct step {
	const struct v8_place *place;
	uint32_t depth;
	int32_t offset;
	uint16_t operations;
};

struct way {
	struct v8_aligner *aligner;
	const struct v8_place *from;
	size_t bytecodes_left;
	uint16_t wanted; /* the operations that some landmark has */
};

/* A part of a function's bytecode, so that each one need not be read from the heap by itself. */
struct window {
	struct v8_array bytecodes;
	uint32_t start, size;
	uint8_t bytes[WINDOW_SIZE];
};

static struct v8_bytecode decode_at(const struct v8 *vm, struct window *window, uint32_t offset)
{
	if (offset >= window->bytecodes.count)
		return (struct v8_bytecode){0};
	size_t left = window->bytecodes.count - offset;
	if (offset < window->start || offset + MIN(left, LONGEST_DECODED) > window->start + window->size) {
		window->start = offset;
		window->size = MIN(left, WINDOW_SIZE);
		if (!memory_read(vm->memory, window->bytecodes.start + offset, window->bytes, window->size))
			return (struct v8_bytecode){0};
	}
	uint32_t skipped = offset - window->start;
	return v8_decode_bytecode(vm, window->bytes + skipped, window->size - skipped);
}

/* Maglev peels off the first iteration of an innermost loop, so the way leads through such a loop twice, and
 * may end before where it started. */
static void add_steps(struct way *way, const struct v8_place *place, uint32_t depth, int32_t start,
                      int32_t end)
{
	const struct v8 *vm = way->aligner->vm;
	struct window window = {v8_bytecodes(vm, place->frames[depth].bytecode)};
	int64_t last_loop_end = -1;
	for (int32_t offset = MAX(start, 0); offset != end && way->bytecodes_left; way->bytecodes_left--) {
		struct v8_bytecode bytecode = decode_at(vm, &window, offset);
		if (!bytecode.size)
			return;
		/* A bytecode that made a call, or that has an inlined one under way, has done its allocating.
		 */
		if (offset == start && place == way->from &&
		    (!place->is_checkpoint || depth + 1 < place->count))
			bytecode.operations &= ~(V8_ALLOCATES | V8_CALLS);
		if (bytecode.operations & way->wanted)
			buffer_put(&way->aligner->steps,
			           &(struct step){place, depth, offset, bytecode.operations},
			           sizeof(struct step));
		int64_t header = (int64_t)offset - bytecode.loop_size;
		last_loop_end = bytecode.loop_size && header <= last_loop_end ? offset : last_loop_end;
		if (bytecode.loop_size && header > last_loop_end) {
			last_loop_end = offset;
			offset = (int32_t)header;
		} else {
			offset += bytecode.size;
		}
	}
}

/* The way leads out of the functions that were inlined at the first place, and into those at the second. */
static void list_steps(struct way *way, const struct v8_place *from, const struct v8_place *to)
{
	uint32_t shared = 0;
	while (shared + 1 < MIN(from->count, to->count) &&
	       from->frames[shared].bytecode_offset == to->frames[shared].bytecode_offset &&
	       from->frames[shared + 1].bytecode == to->frames[shared + 1].bytecode)
		shared++;
	for (uint32_t depth = from->count; depth-- > shared;)
		add_steps(way, from, depth, from->frames[depth].bytecode_offset,
		          depth == shared && to->count ? to->frames[depth].bytecode_offset : FUNCTION_END);
	for (uint32_t depth = shared + 1; depth < to->count; depth++)
		add_steps(way, to, depth, 0, MAX(to->frames[depth].bytecode_offset, 0));
	way->wanted &= ~(V8_CHECKS_MAP | V8_CHECKS_BOUNDS | V8_BRANCHES);
	if (to->is_checkpoint && way->wanted)
		add_steps(way, to, to->count - 1, to->frames[to->count - 1].bytecode_offset, FUNCTION_END);
}

/* Many branches are within one bytecode's code, so they count for least. */
static uint16_t score_of(const struct v8_landmark *landmark, const struct step *step)
{
	if (landmark->operation == V8_ALLOCATES && step->operations == V8_CALLS)
		return 1;
	if (!(landmark->operation & step->operations))
		return 0;
	return landmark->operation == V8_BRANCHES ? 1 : 3;
}

void v8_align(struct v8_aligner *aligner, const struct v8_place *from, const struct v8_place *to,
              struct v8_landmark *landmarks, size_t count)
{
	aligner->steps.size = aligner->scores.size = 0;
	if (!count || !from->count)
		return;
	struct way way = {aligner, from, SPARE_BYTECODES + count * BYTECODES_PER_LANDMARK};
	for (size_t i = 0; i < count; i++)
		way.wanted |= landmarks[i].operation;
	way.wanted |= way.wanted & V8_ALLOCATES ? V8_CALLS : 0;
	list_steps(&way, from, to);
	const struct step *steps = BUFFER_ITEMS(aligner->steps, struct step);
	size_t step_count = BUFFER_COUNT(aligner->steps, struct step), width = step_count + 1;
	if ((count + 1) * width > MOST_SCORES)
		return;
	/* Each cell has the best score for the landmarks from its row on and the steps from its column on. */
	buffer_put_zeros(&aligner->scores, (count + 1) * width * sizeof(uint16_t));
	uint16_t *scores = BUFFER_ITEMS(aligner->scores, uint16_t);
	if (aligner->scores.failed)
		return;
	for (size_t row = count; row--;) {
		for (size_t column = step_count; column--;) {
			uint16_t *cell = &scores[row * width + column];
			*cell = MAX(cell[width + 1] + score_of(&landmarks[row], &steps[column]),
			            MAX(cell[1], cell[width]));
		}
	}
	for (size_t row = 0, column = 0; row < count && column < step_count;) {
		const uint16_t *cell = &scores[row * width + column];
		uint16_t score = score_of(&landmarks[row], &steps[column]);
		if (score && *cell == cell[width + 1] + score) {
			landmarks[row].place = steps[column].place;
			landmarks[row].depth = steps[column].depth;
			landmarks[row++].bytecode_offset = steps[column++].offset;
		} else if (*cell == cell[width]) {
			row++;
		} else {
			column++;
		}
	}
}

void v8_aligner_free(struct v8_aligner *aligner)
{
	BUFFERS_FREE(&aligner->steps, &aligner->scores);
}
