/* What an x86-64 instruction does to the shape of its frame. */
#include "convert/arch/x86_64/decode.h"

static const struct frame_shape entry_shape = {RETURN_ADDRESS_SLOT, .is_reached = true};

static bool is_register(struct x86_operand operand, unsigned number)
{
	return operand.kind == X86_REGISTER && operand.base == number;
}

/* How far below the frame's end an address such as [rsp + 16] is. */
static int32_t depth_of(struct frame_shape shape, struct x86_operand address)
{
	if (address.kind == X86_MEMORY && address.index != NO_REGISTER)
		return UNKNOWN_DEPTH;
	int64_t by = address.kind == X86_MEMORY ? -address.value : 0;
	if (address.base == REGISTER_FP && shape.fp_points_at_slot)
		return frame_deepen(SAVED_FP_SLOT, by);
	return address.base == REGISTER_SP ? frame_deepen(shape.depth, by) : UNKNOWN_DEPTH;
}

static int32_t depth_assigned(struct frame_shape shape, const struct x86_instruction *instruction)
{
	struct x86_operand source = instruction->source;
	if (instruction->action == X86_LOAD_ADDRESS ||
	    (instruction->action == X86_MOVE && source.kind == X86_REGISTER))
		return depth_of(shape, source);
	if (source.kind != X86_CONSTANT || !is_register(instruction->target, REGISTER_SP))
		return UNKNOWN_DEPTH;
	return instruction->action == X86_SUBTRACT ? frame_deepen(shape.depth, source.value)
	       : instruction->action == X86_ADD    ? frame_deepen(shape.depth, -source.value)
	                                           : UNKNOWN_DEPTH;
}

static struct frame_shape after_pop(struct frame_shape shape, bool into_fp)
{
	if (into_fp && shape.depth == SAVED_FP_SLOT)
		return entry_shape;
	shape.fp_points_at_slot &= !into_fp;
	shape.depth = frame_deepen(shape.depth, -(int64_t)WORD_SIZE);
	return shape;
}

struct frame_shape x86_shape_after(struct frame_shape shape, const struct machine_code *code,
                                   uint64_t address)
{
	const struct x86_instruction decoded = x86_decode(code, address), *instruction = &decoded;
	struct x86_operand target = instruction->target;
	bool stores_fp = is_register(instruction->source, REGISTER_FP);
	if (instruction->action == X86_PUSH) {
		shape.depth = frame_deepen(shape.depth, WORD_SIZE);
		shape.fp_is_saved |= stores_fp && shape.depth == SAVED_FP_SLOT;
	} else if (instruction->action == X86_POP) {
		shape = after_pop(shape, is_register(target, REGISTER_FP));
	} else if (instruction->action == X86_LEAVE) {
		shape = entry_shape;
	} else if (is_register(target, REGISTER_SP)) {
		shape.depth = depth_assigned(shape, instruction);
	} else if (is_register(target, REGISTER_FP)) {
		shape.fp_points_at_slot =
			shape.fp_is_saved && depth_assigned(shape, instruction) == SAVED_FP_SLOT;
	} else if (instruction->action == X86_MOVE && target.kind == X86_MEMORY) {
		shape.fp_is_saved |= stores_fp && depth_of(shape, target) == SAVED_FP_SLOT;
	}
	return shape;
}
