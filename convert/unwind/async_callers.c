#include "convert/unwind/async_callers.h"

void join_async_callers(const struct side_stack *side, struct physical_stack *stack)
{
	static const struct gap cut = {"[more async callers]", RUNTIME_NATIVE};
	const struct runtime *runtime = runtime_table[side->runtime];
	size_t at = 0, count = stack->frames.count, added = side->frames.count + side->is_cut;
	for (const struct code *code; at < count; at++)
		if ((code = stack->frames.items[at].place.code) && runtime->resumes_async_call(code))
			break;
	/* In a whole stack with no such frame, nothing has been resumed. With none inside it, not yet. */
	if (side->is_approximate || !at || (at == count && stack->end == END_ROOT))
		return;
	vector_reserve(&stack->frames, count + added);
	struct physical_frame *next = stack->frames.items + at;
	uint32_t depth = next[-1].depth;
	memmove(next + added, next, (count - at) * sizeof(*next));
	stack->frames.count += added;
	vector_each (frame, &side->frames)
		*next++ = (struct physical_frame){.depth = depth,
		                                  .method = frame->method,
		                                  .position = frame->line,
		                                  .side_runtime = side->runtime};
	if (side->is_cut)
		*next = (struct physical_frame){.depth = depth, .gap = &cut};
}
