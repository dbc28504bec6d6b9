/* What an AArch64 instruction does to the shape of its frame. */
#include "convert/arch/aarch64/decode.h"

/* How far below the frame's end the instruction's base plus its constant is. */
static int32_t depth_of(struct frame_shape shape, const struct a64_instruction *instruction)
{
	if (instruction->index != A64_ZERO || instruction->action == A64_OTHER ||
	    instruction->action == A64_MASK)
		return UNKNOWN_DEPTH;
	if (instruction->base == A64_FP && shape.fp_points_at_slot)
		return frame_deepen(SAVED_FP_SLOT, -instruction->value);
	return instruction->base == A64_SP ? frame_deepen(shape.depth, -instruction->value) : UNKNOWN_DEPTH;
}

struct frame_shape a64_shape_after(struct frame_shape shape, const struct machine_code *code,
                                   uint64_t address)
{
	struct a64_instruction instruction = a64_decode(code, address);
	int32_t depth = depth_of(shape, &instruction);
	if (a64_moves_frame_record(&instruction, A64_STORE))
		shape.fp_is_saved |= depth == SAVED_FP_SLOT;
	else if (a64_moves_frame_record(&instruction, A64_LOAD) && depth == SAVED_FP_SLOT)
		shape.fp_is_saved = shape.fp_points_at_slot = false;
	else if (instruction.first == A64_SP)
		shape.depth = depth;
	else if (instruction.first == A64_FP && instruction.action != A64_STORE)
		shape.fp_points_at_slot =
			shape.fp_is_saved && instruction.action == A64_ADD && depth == SAVED_FP_SLOT;
	if (instruction.base == A64_SP)
		shape.depth = frame_deepen(shape.depth, -instruction.step);
	return shape;
}
