/* HotSpot's registers and instruction patterns on x86-64. */
#include "common/base/alloc.h"
#include "common/vm/hotspot/hotspot_frames_x86_64.h"
#include "convert/arch/x86_64/decode.h"
#include "convert/runtime/jvm/architecture.h"

enum { THREAD_REGISTER = X86_R15, LONGEST_FRAMELESS_TAIL = 128 };

static bool runs_straight_to(const struct machine_code *code, uint64_t at, uint64_t address)
{
	while (at < address) {
		struct x86_instruction instruction = x86_decode(code, at);
		if (instruction.action == X86_JUMP || instruction.action == X86_RETURN ||
		    instruction.action == X86_STOP)
			return false;
		at += instruction.length;
	}
	return at == address;
}

/* The interpreter removes a frame with `leave`, and then pops the return address. */
static bool has_left_frame(const struct machine_code *code, uint64_t address)
{
	static const uint8_t leave = 0xc9;
	uint64_t offset = address - code->start;
	for (uint64_t back = 1;
	     code->bytes && offset <= code->size && back <= MIN(offset, LONGEST_FRAMELESS_TAIL); back++)
		if (code->bytes[offset - back] == leave &&
		    x86_decode(code, address - back + 1).action == X86_POP &&
		    runs_straight_to(code, address - back, address))
			return true;
	return false;
}

static bool loads_from_thread(const struct machine_code *code, uint64_t *address)
{
	struct x86_instruction instruction = x86_decode(code, *address);
	*address += MAX(instruction.length, 1);
	return instruction.action == X86_MOVE && instruction.source.kind == X86_MEMORY &&
	       instruction.source.base == THREAD_REGISTER;
}

const struct hotspot_architecture hotspot_x86_64 = {
	.method_register = X86_RBX,
	.sender_sp_registers = {X86_R13, X86_R13},
	.bytecode_register = X86_R13,
	.throwing_pc_register = X86_RDX,
	.usual_sender_sp_slot = WORD_SIZE,
	.frame_slots = hotspot_x86_64_frame_slots,
	.has_left_frame = has_left_frame,
	.loads_from_thread = loads_from_thread,
};
