#include "convert/symbol/symbolizer.h"

#include "convert/unwind/side_stack.h"

/* A cache key: the owner's number, then five flags, then the offset or position. */
enum { OFFSET_BITS = 33, FLAG_BITS = 5 };

void symbolizer_init(struct symbolizer *symbolizer, const struct space *space, struct symbol_needs needs)
{
	*symbolizer = (struct symbolizer){.jit.without_lines = !needs.lines,
	                                  .native.detail = needs.native_detail,
	                                  .kernel.space = space,
	                                  .originals = {{space->origin}, needs.generated_positions}};
	vector_push(&symbolizer->expansions, 0);
}

static void describe(struct symbolizer *symbolizer, const struct physical_frame *frame,
                     struct frame_list *frames)
{
	struct intern_table *strings = &symbolizer->table.strings;
	const struct place *place = &frame->place;
	if (frame->in_kernel && !frame->gap)
		vector_push(frames, kernel_frame(&symbolizer->kernel, frame->pc - frame->is_caller, strings));
	else if (is_side_frame(frame))
		vector_push(frames,
		            runtime_table[frame->side_runtime]->side_stack->name_frame(frame, strings));
	else if (frame->gap)
		vector_push(frames, (struct frame){.name = intern_string(strings, frame->gap->label),
		                                   .runtime = frame->gap->runtime});
	else if (place->code)
		jit_frames(&symbolizer->jit, frame, strings, frames);
	else if (place->module)
		native_frames(&symbolizer->native, place, strings, frames);
	else
		vector_push(frames, (struct frame){.runtime = place->mapped ? RUNTIME_JIT : RUNTIME_NATIVE,
		                                   .is_jit = place->mapped});
}

/* Returns where the new expansion starts. */
static size_t expand(struct symbolizer *symbolizer, const struct physical_frame *physical)
{
	size_t start = symbolizer->expansions.count;
	symbolizer->scratch.count = 0;
	describe(symbolizer, physical, &symbolizer->scratch);
	vector_push(&symbolizer->expansions, symbolizer->scratch.count);
	vector_each (frame, &symbolizer->scratch) {
		move_to_original_source(&symbolizer->originals, frame, &symbolizer->table.strings);
		frame->approximate |= physical->place.approximate;
		vector_push(&symbolizer->expansions,
		            intern(&symbolizer->table.frames, frame, sizeof(*frame)));
	}
	return start;
}

/* Code and modules are numbered already, and nearly all frames are theirs. */
static uint64_t owner_number(struct symbolizer *symbolizer, const struct physical_frame *frame)
{
	enum { NOTHING, CODE, MODULE, OTHER, KINDS };
	const void *other = frame->gap ? (const void *)frame->gap : frame->method;
	if (!other && frame->place.code)
		return (uint64_t)frame->place.code->id * KINDS + CODE;
	if (!other && frame->place.module)
		return (uint64_t)frame->place.module->id * KINDS + MODULE;
	if (!other && !is_side_frame(frame))
		return NOTHING;
	other = other ?: runtime_table[frame->side_runtime];
	uint64_t number = int_map_get(&symbolizer->owner_numbers, (uintptr_t)other);
	if (!number)
		int_map_set(&symbolizer->owner_numbers, (uintptr_t)other,
		            number = symbolizer->owner_numbers.count + 1);
	return number * KINDS + OTHER;
}

static uint64_t place_key(struct symbolizer *symbolizer, const struct physical_frame *frame)
{
	const struct place *place = &frame->place;
	uint64_t number = owner_number(symbolizer, frame);
	uint64_t offset = frame->method ? (uint64_t)frame->position + 1 : number ? place->offset : 0;
	uint64_t flags = frame->is_caller | place->approximate << 1 | place->mapped << 2 |
	                 is_side_frame(frame) << 3 | !!(frame->side_flags & JOURNAL_FRAME_IS_COMPILED) << 4;
	return (number << FLAG_BITS | flags) << OFFSET_BITS | MIN(offset, (1ULL << OFFSET_BITS) - 1);
}

/* Without lines and an inline tree, all places in a piece of code have the same frame. */
static bool is_named_by_code(const struct symbolizer *symbolizer, const struct physical_frame *frame)
{
	return symbolizer->jit.without_lines && frame->place.code && !frame->place.code->facts &&
	       !frame->place.approximate && !frame->gap && !frame->method;
}

static size_t find_expansion(struct symbolizer *symbolizer, const struct physical_frame *frame)
{
	if (is_named_by_code(symbolizer, frame)) {
		uint32_t *start = vector_slot(&symbolizer->known_code, frame->place.code->id);
		return *start ?: (*start = expand(symbolizer, frame));
	}
	struct int_map *known =
		frame->in_kernel ? &symbolizer->known_kernel_places : &symbolizer->known_places;
	uint64_t key = frame->in_kernel ? (frame->pc - frame->is_caller) << 1 | frame->place.approximate
	                                : place_key(symbolizer, frame);
	size_t start = int_map_get(known, key);
	if (!start)
		int_map_set(known, key, start = expand(symbolizer, frame));
	return start;
}

struct expansion symbolize(struct symbolizer *symbolizer, const struct physical_frame *frame)
{
	size_t start = find_expansion(symbolizer, frame);
	return (struct expansion){symbolizer->expansions.items + start + 1,
	                          symbolizer->expansions.items[start]};
}

struct frame symbolize_innermost(struct symbolizer *symbolizer, struct code *code, uint64_t offset)
{
	symbolizer->scratch.count = 0;
	describe(symbolizer, &(struct physical_frame){.place = {.code = code, .offset = offset}},
	         &symbolizer->scratch);
	move_to_original_source(&symbolizer->originals, symbolizer->scratch.items,
	                        &symbolizer->table.strings);
	return symbolizer->scratch.items[0];
}

struct frame symbolize_function(struct symbolizer *symbolizer, const struct code *code)
{
	struct frame frame = jit_function(&symbolizer->jit, code, &symbolizer->table.strings);
	move_to_original_source(&symbolizer->originals, &frame, &symbolizer->table.strings);
	return frame;
}

void symbolizer_free(struct symbolizer *symbolizer)
{
	original_sources_free(&symbolizer->originals);
	jit_symbols_free(&symbolizer->jit);
	native_symbols_free(&symbolizer->native);
	kernel_symbols_free(&symbolizer->kernel);
	frame_table_free(&symbolizer->table);
	int_map_free(&symbolizer->owner_numbers);
	int_map_free(&symbolizer->known_places);
	int_map_free(&symbolizer->known_kernel_places);
	vector_free(&symbolizer->expansions);
	vector_free(&symbolizer->known_code);
	vector_free(&symbolizer->scratch);
}
