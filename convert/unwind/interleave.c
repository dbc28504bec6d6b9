#include "convert/unwind/interleave.h"

struct merge {
	const struct module *library;
	struct file_span entry;
	const struct ruby_stack *ruby;
	size_t placed; /* how many Ruby frames */
	/* The innermost frame of generated code since the last segment was placed, or NULL. */
	const struct physical_frame *generated;
	struct physical_stack *out;
};

static struct file_span find_entry(struct interleaver *interleaver, struct place eval_main)
{
	const struct elf_file *file = eval_main.module ? module_file(eval_main.module) : NULL;
	if (!file)
		return (struct file_span){0};
	struct file_span *entry = vector_slot(&interleaver->entries, eval_main.module->id);
	if (!int_map_get(&interleaver->entries_sought, eval_main.module->id))
		*entry = cruby_find_entry(file, eval_main.offset);
	int_map_set(&interleaver->entries_sought, eval_main.module->id, true);
	return *entry;
}

static bool is_entry(const struct merge *merge, const struct physical_frame *frame)
{
	return frame->place.module == merge->library && frame->place.offset >= merge->entry.start &&
	       frame->place.offset < merge->entry.end;
}

static bool is_generated(const struct physical_frame *frame)
{
	return frame->place.mapped && !frame->place.module &&
	       (!frame->place.code || frame->place.code->source->runtime == RUNTIME_RUBY);
}

/* Generated code saves its pc only before it calls a method. Elsewhere, only its line table has the line. */
static struct physical_frame running_frame(const struct merge *merge, struct physical_frame frame,
                                           bool has_callee)
{
	const struct code *code = merge->generated->place.code;
	frame.pc = merge->generated->pc;
	frame.ruby.is_compiled = true;
	if (has_callee)
		return frame;
	if (code && code->facts && frame.method && code->facts->method_id == frame.method->id &&
	    !frame.place.approximate)
		return *merge->generated;
	frame.place.approximate = true;
	return frame;
}

/* C functions stay with the Ruby frame that called them. */
static void place_segment(struct merge *merge, uint32_t depth)
{
	const struct ruby_frame *frame;
	size_t first = merge->placed;
	do {
		frame = &merge->ruby->frames.items[merge->placed++];
		bool is_c_function = frame->flags & JOURNAL_FRAME_IS_C_FUNCTION;
		struct physical_frame made = {
			.place.approximate = merge->ruby->is_approximate,
			.depth = merge->generated ? merge->generated->depth : depth,
			.method = frame->method,
			.position = frame->line,
			.ruby = {true, is_c_function, frame->flags & JOURNAL_FRAME_IS_COMPILED},
		};
		if (merge->generated && !is_c_function) {
			made = running_frame(merge, made, merge->placed - 1 > first);
			depth = merge->generated->depth;
			merge->generated = NULL;
		}
		vector_push(&merge->out->frames, made);
	} while (merge->placed < merge->ruby->frames.count && !(frame->flags & JOURNAL_FRAME_BEGINS_SEGMENT));
}

/* For a moment around each entry, one of the two stacks has its part and the other not yet. Counting from the
 * root gets that right. Without a root, we must hope that this is no such moment. */
static int64_t count_unmatched_segments(const struct merge *merge, const struct physical_stack *stack)
{
	int64_t excess = 0;
	if (stack->end != END_ROOT || merge->ruby->is_cut || !merge->entry.end)
		return 0;
	vector_each (frame, &merge->ruby->frames)
		excess += !!(frame->flags & JOURNAL_FRAME_BEGINS_SEGMENT);
	vector_each (frame, &stack->frames)
		excess -= is_entry(merge, frame);
	return excess;
}

void interleave(struct interleaver *interleaver, struct place eval_main, const struct ruby_stack *ruby,
                struct physical_stack *stack)
{
	struct merge merge = {eval_main.module, find_entry(interleaver, eval_main), ruby,
	                      .out = &interleaver->merged};
	int64_t excess = count_unmatched_segments(&merge, stack);
	merge.out->frames.count = 0;
	vector_each (frame, &stack->frames) {
		if (frame->in_kernel) {
			vector_push(&merge.out->frames, *frame);
			continue;
		}
		for (; excess > 0; excess--)
			place_segment(&merge, frame->depth);
		if (is_generated(frame) && merge.placed < ruby->frames.count) {
			merge.generated = merge.generated ?: frame;
			continue;
		}
		/* What runs in generated code is inside the interpreter that has entered it, so its entry is
		 * left empty. */
		if (merge.generated && !excess && !is_entry(&merge, frame) &&
		    merge.placed < ruby->frames.count) {
			place_segment(&merge, frame->depth);
			excess--;
		}
		if (is_entry(&merge, frame) && excess++ >= 0 && merge.placed < ruby->frames.count)
			place_segment(&merge, frame->depth);
		/* Generated code that has popped its frame, or not pushed it yet, belongs to no later
		 * segment. */
		if (is_entry(&merge, frame))
			merge.generated = NULL;
		excess = MIN(excess, 0);
		vector_push(&merge.out->frames, *frame);
	}
	/* Ruby's stack goes on where the native one was cut. C functions that a thread begins with are
	 * outside all. */
	while (merge.placed < ruby->frames.count)
		place_segment(&merge, stack->frames.count ? vector_last(&stack->frames)->depth : 0);
	typeof(stack->frames) native = stack->frames;
	stack->frames = merge.out->frames;
	merge.out->frames = native;
	stack->end = ruby->is_cut ? END_TRUNCATED : stack->end;
}

void interleaver_free(struct interleaver *interleaver)
{
	vector_free(&interleaver->entries);
	int_map_free(&interleaver->entries_sought);
	vector_free(&interleaver->merged.frames);
}
