/* Puts the frames that a virtual thread has in the heap in the place of their gap. */
#include "common/base/text.h"
#include "convert/runtime/jvm/hooks.h"
#include "convert/runtime/jvm/stepper.h"

/* While a thread yields, its frames are on the stack and in the heap at once. */
static bool is_yielding(const struct physical_frame *frame)
{
	const struct code *code = frame->place.code;
	const struct method *method = code && code->facts && code->facts->role == JOURNAL_CODE_NATIVE_WRAPPER
	                                      ? code_method(code, code->facts->method_id)
	                                      : NULL;
	return method && text_equal(method->name, "jdk.internal.vm.Continuation.doYield");
}

/* False unless it is at a call, as each true one is. */
static bool resolve(struct process *process, struct heap_frame raw, struct physical_frame *frame)
{
	*frame = (struct physical_frame){raw.pc, process_locate(process, raw.pc - 1), .is_caller = true};
	const struct code *code = frame->place.code;
	if (!code || !code->facts)
		return false;
	if (!hotspot_is_interpreter(code))
		return code->facts->role != JOURNAL_CODE_METHOD ||
		       code_facts_end_at(code->facts, frame->place.offset + 1);
	frame->method = code_source_running_method(
		code->source,
		(struct method_query){raw.handle, .time = process_source_time(process, code->source)});
	if (!frame->method)
		return false;
	frame->position = (uint32_t)(raw.bytecode - frame->method->bytecode_start);
	return (uint64_t)frame->position < MAX(frame->method->bytecode_size, 1) ||
	       !frame->method->bytecode_size;
}

void jvm_add_heap_frames(struct process *process, const struct heap_frame *frames, size_t count,
                         struct physical_stack *stack)
{
	size_t gap = 0;
	for (; gap < stack->frames.count && stack->frames.items[gap].gap != &hotspot_older_frames; gap++)
		if (is_yielding(&stack->frames.items[gap]))
			return;
	if (!count || (gap && gap == stack->frames.count))
		return;
	AUTO_FREE struct physical_frame *older = xcalloc(count, sizeof(*older));
	for (size_t i = 0; i < count; i++) {
		if (!resolve(process, frames[i], &older[i]))
			return;
		older[i].depth = stack->frames.count ? stack->frames.items[gap].depth : i;
	}
	size_t outer = stack->frames.count ? stack->frames.count - gap - 1 : 0;
	vector_reserve(&stack->frames, gap + count + outer);
	if (outer)
		memmove(stack->frames.items + gap + count, stack->frames.items + gap + 1,
		        outer * sizeof(*older));
	memcpy(stack->frames.items + gap, older, count * sizeof(*older));
	stack->frames.count = gap + count + outer;
}
