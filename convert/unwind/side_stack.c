#include "convert/unwind/side_stack.h"

struct merge {
	struct side_join join;
	const struct side_stack *side;
	size_t placed; /* how many side frames are in the output */
	/* The innermost frame of generated code since the last segment was placed, or NULL. */
	const struct physical_frame *generated;
	struct physical_stack *out;
};

struct side_join side_join_find(struct interleaver *interleaver, enum runtime_id runtime, struct place anchor)
{
	const struct side_stack_kind *kind = runtime_table[runtime]->side_stack;
	struct side_join join = {anchor.module, .covers_generated_code = kind->covers_generated_code};
	const struct elf_file *file = anchor.module && kind->find_entry ? module_file(anchor.module) : NULL;
	if (!file)
		return join;
	struct file_span *entry = vector_slot(&interleaver->entries, anchor.module->id);
	if (!int_map_get(&interleaver->entries_sought, anchor.module->id))
		*entry = kind->find_entry(file, anchor.offset);
	int_map_set(&interleaver->entries_sought, anchor.module->id, true);
	join.entry = *entry;
	return join;
}

static bool is_entry(const struct merge *merge, const struct physical_frame *frame)
{
	return frame->place.module == merge->join.module && frame->place.offset >= merge->join.entry.start &&
	       frame->place.offset < merge->join.entry.end;
}

/* True for a frame of generated code that the side stack has too. */
static bool is_covered(const struct merge *merge, const struct physical_frame *frame)
{
	return merge->join.covers_generated_code && frame->place.mapped && !frame->place.module &&
	       (!frame->place.code || frame->place.code->source->runtime == merge->side->runtime);
}

/* Generated code saves its pc only before it calls a method. Elsewhere, only its line table has the line. */
static struct physical_frame running_frame(const struct merge *merge, struct physical_frame frame,
                                           bool has_callee)
{
	const struct code *code = merge->generated->place.code;
	frame.pc = merge->generated->pc;
	frame.side_flags |= JOURNAL_FRAME_IS_COMPILED;
	if (has_callee)
		return frame;
	if (code && code->facts && frame.method && code->facts->method_id == frame.method->id &&
	    !frame.place.approximate)
		return *merge->generated;
	frame.place.approximate = true;
	return frame;
}

static void place_collection_label(struct merge *merge, uint32_t depth)
{
	const struct gap *label = runtime_table[merge->side->runtime]->side_stack->collection;
	if (merge->side->is_collecting && label)
		vector_push(&merge->out->frames,
		            (struct physical_frame){.place.approximate = merge->side->is_approximate,
		                                    .depth = depth,
		                                    .gap = label});
}

/* Going outward. */
static bool ends_segment(const struct side_frame *frame)
{
	return frame->entry_address || (frame->flags & JOURNAL_FRAME_BEGINS_SEGMENT);
}

/* Outputs the next segment. A C function in it stays with the frame that called it. */
static void place_segment(struct merge *merge, uint32_t depth)
{
	const struct side_frame *frame;
	size_t first = merge->placed;
	if (!first)
		place_collection_label(merge, depth);
	do {
		frame = &merge->side->frames.items[merge->placed++];
		bool is_c_function = frame->flags & JOURNAL_FRAME_IS_C_FUNCTION;
		struct physical_frame made = {
			.place.approximate = merge->side->is_approximate,
			.depth = merge->generated ? merge->generated->depth : depth,
			.method = frame->method,
			.position = frame->line,
			.side_runtime = merge->side->runtime,
			.side_flags = frame->flags,
		};
		if (merge->generated && !is_c_function) {
			made = running_frame(merge, made, merge->placed - 1 > first);
			depth = merge->generated->depth;
			merge->generated = NULL;
		}
		vector_push(&merge->out->frames, made);
	} while (merge->placed < merge->side->frames.count && !ends_segment(frame));
}

/* Returns the number of segments less the number of entries. For a moment around each entry, only one of the
 * two stacks has its part, and counting from the root shows that. A truncated stack cannot be aligned from
 * its root, so assume that the counts match. */
static int64_t count_unmatched_segments(const struct merge *merge, const struct physical_stack *stack)
{
	int64_t excess = 0;
	if (stack->end != END_ROOT || merge->side->is_cut || !merge->join.entry.end)
		return 0;
	vector_each (frame, &merge->side->frames)
		excess += !!(frame->flags & JOURNAL_FRAME_BEGINS_SEGMENT);
	vector_each (frame, &stack->frames)
		excess -= is_entry(merge, frame);
	return excess;
}

static void merge_by_count(struct merge *merge, const struct physical_stack *stack)
{
	int64_t excess = count_unmatched_segments(merge, stack);
	vector_each (frame, &stack->frames) {
		if (frame->in_kernel) {
			vector_push(&merge->out->frames, *frame);
			continue;
		}
		for (; excess > 0; excess--)
			place_segment(merge, frame->depth);
		if (is_covered(merge, frame) && merge->placed < merge->side->frames.count) {
			merge->generated = merge->generated ?: frame;
			continue;
		}
		/* Generated code runs inside the interpreter that entered it. Its segment goes here, and the
		 * entry that follows gets none. */
		if (merge->generated && !excess && !is_entry(merge, frame) &&
		    merge->placed < merge->side->frames.count) {
			place_segment(merge, frame->depth);
			excess--;
		}
		if (is_entry(merge, frame) && excess++ >= 0 && merge->placed < merge->side->frames.count)
			place_segment(merge, frame->depth);
		/* Generated code that has popped its frame, or not pushed it yet, belongs to no later
		 * segment. */
		if (is_entry(merge, frame))
			merge->generated = NULL;
		excess = MIN(excess, 0);
		vector_push(&merge->out->frames, *frame);
	}
}

/* Above every address if no segment is left, or its end has not been read. */
static uint64_t next_entry_address(const struct merge *merge)
{
	for (size_t i = merge->placed; i < merge->side->frames.count; i++)
		if (merge->side->frames.items[i].entry_address)
			return merge->side->frames.items[i].entry_address;
	return UINT64_MAX;
}

/* A signal handler may run on a stack of its own, at a higher address. Returns the first frame past that. */
static size_t first_on_own_stack(const struct physical_stack *stack)
{
	size_t first = stack->frames.count ? stack->frames.count - 1 : 0;
	while (first && stack->frames.items[first - 1].sp <= stack->frames.items[first].sp)
		first--;
	return first;
}

/* A machine frame reaches from its own stack pointer up to its caller's. */
static void merge_by_address(struct merge *merge, const struct physical_stack *stack)
{
	uint64_t entry = next_entry_address(merge);
	size_t first = first_on_own_stack(stack);
	bool calls_entry = false;
	for (size_t i = 0; i < stack->frames.count; i++) {
		const struct physical_frame *frame = &stack->frames.items[i];
		bool is_trampoline = calls_entry && frame->place.mapped && !frame->place.module;
		uint64_t end = i >= first && frame->sp && i + 1 < stack->frames.count ? frame[1].sp : 0;
		calls_entry = entry < end;
		for (; entry < end; entry = next_entry_address(merge))
			place_segment(merge, frame->depth);
		if (!is_trampoline)
			vector_push(&merge->out->frames, *frame);
	}
}

void interleave(struct interleaver *interleaver, struct side_join join, const struct side_stack *side,
                struct physical_stack *stack)
{
	struct merge merge = {join, side, .out = &interleaver->merged};
	merge.out->frames.count = 0;
	if (runtime_table[side->runtime]->side_stack->joins_by_address)
		merge_by_address(&merge, stack);
	else
		merge_by_count(&merge, stack);
	/* What is left goes outside the root: the frames past the cut in a truncated stack, and the C
	 * functions that a thread begins with. */
	uint32_t depth = stack->frames.count ? vector_last(&stack->frames)->depth : 0;
	if (!side->frames.count)
		place_collection_label(&merge, depth);
	while (merge.placed < side->frames.count)
		place_segment(&merge, depth);
	typeof(stack->frames) native = stack->frames;
	stack->frames = merge.out->frames;
	merge.out->frames = native;
	stack->end = side->is_cut ? END_TRUNCATED : stack->end;
}

void interleaver_free(struct interleaver *interleaver)
{
	vector_free(&interleaver->entries);
	int_map_free(&interleaver->entries_sought);
	vector_free(&interleaver->merged.frames);
}
