/* HotSpot's registers and instruction patterns on AArch64. */
#include "common/vm/hotspot/hotspot_frames_aarch64.h"
#include "convert/arch/aarch64/decode.h"
#include "convert/runtime/jvm/architecture.h"

enum { THREAD_REGISTER = A64_X28, LONGEST_FRAMELESS_TAIL = 32 * A64_INSTRUCTION_SIZE };

/* The interpreter moves the stack pointer to the frame record, loads that, and within a few instructions
 * takes the caller's stack pointer. Without the last step, it has merely left a frame around a call into the
 * VM. */
static bool removes_frame(const struct machine_code *code, uint64_t at)
{
	enum { LATEST_STEP = 5 };
	struct a64_instruction first = a64_decode(code, at),
			       second = a64_decode(code, at + A64_INSTRUCTION_SIZE);
	if (!a64_copies(&first, A64_SP, A64_FP) || !a64_moves_frame_record(&second, A64_LOAD))
		return false;
	for (uint64_t i = 2; i <= LATEST_STEP; i++) {
		struct a64_instruction next = a64_decode(code, at + i * A64_INSTRUCTION_SIZE);
		if (next.first == A64_SP && next.base != A64_SP)
			return true;
	}
	return false;
}

static bool has_left_frame(const struct machine_code *code, uint64_t address)
{
	for (uint64_t back = A64_INSTRUCTION_SIZE; back <= LONGEST_FRAMELESS_TAIL;
	     back += A64_INSTRUCTION_SIZE) {
		enum a64_action action = a64_decode(code, address - back).action;
		if (action == A64_JUMP || action == A64_RETURN || action == A64_STOP)
			return false;
		if (removes_frame(code, address - back))
			return true;
	}
	return false;
}

static bool loads_from_thread(const struct machine_code *code, uint64_t *address)
{
	struct a64_instruction instruction = a64_decode(code, *address);
	*address += A64_INSTRUCTION_SIZE;
	return instruction.action == A64_LOAD && instruction.moves_words &&
	       instruction.base == THREAD_REGISTER;
}

const struct hotspot_architecture hotspot_aarch64 = {
	.method_register = A64_X12,
	.sender_sp_registers = {A64_X13, A64_X19}, /* JDK 20 moved it */
	.bytecode_register = A64_X22,
	.throwing_pc_register = A64_X3,
	.usual_sender_sp_slot = WORD_SIZE,
	.frame_slots = hotspot_aarch64_frame_slots,
	.has_left_frame = has_left_frame,
	.loads_from_thread = loads_from_thread,
};
