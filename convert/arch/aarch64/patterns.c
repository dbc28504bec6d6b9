/* Recognises calls, frame setups and trampolines in AArch64 code. */
#include "convert/arch/aarch64/decode.h"

struct instruction a64_decode_flow(const struct machine_code *code, uint64_t address)
{
	static const enum instruction_flow flows[A64_STOP + 1] = {
		[A64_CALL] = FLOW_CALL,     [A64_JUMP] = FLOW_JUMP, [A64_BRANCH] = FLOW_BRANCH,
		[A64_RETURN] = FLOW_RETURN, [A64_STOP] = FLOW_STOP,
	};
	struct a64_instruction decoded = a64_decode(code, address);
	enum instruction_flow flow = flows[decoded.action];
	bool is_inside = code->bytes && address - code->start < code->size;
	return (struct instruction){flow, is_inside ? A64_INSTRUCTION_SIZE : 0,
	                            flow != FLOW_NEXT && decoded.base == A64_ZERO ? decoded.value : 0,
	                            decoded.action == A64_OTHER};
}

bool a64_follows_call(const struct machine_code *code, uint64_t address)
{
	return a64_decode(code, address - A64_INSTRUCTION_SIZE).action == A64_CALL;
}

bool a64_follows_indirect_call(const struct machine_code *code, uint64_t address)
{
	struct a64_instruction instruction = a64_decode(code, address - A64_INSTRUCTION_SIZE);
	return instruction.action == A64_CALL && instruction.base != A64_ZERO;
}

/* It loads x17 and jumps there, with at most a landing pad and a check of the signature beside that. */
bool a64_is_plt_entry(const struct machine_code *code, uint64_t address)
{
	enum { LONGEST_ENTRY = 6 };
	for (int i = 0; i < LONGEST_ENTRY; i++, address += A64_INSTRUCTION_SIZE) {
		struct a64_instruction instruction = a64_decode(code, address);
		if (instruction.action > A64_LOAD)
			return instruction.action == A64_JUMP && instruction.base == A64_X17;
	}
	return false;
}

uint64_t a64_find_frame_setup(const struct machine_code *code, uint64_t from, uint64_t to)
{
	for (uint64_t at = from; at < to; at += A64_INSTRUCTION_SIZE) {
		struct a64_instruction save = a64_decode(code, at);
		if (!a64_moves_frame_record(&save, A64_STORE))
			continue;
		struct a64_instruction next = a64_decode(code, at + A64_INSTRUCTION_SIZE);
		if (a64_copies(&next, A64_FP, A64_SP))
			return at;
	}
	return 0;
}

/* The vDSO has given this code no call frame information since Linux 5.8, and musl's never had any. */
bool a64_is_signal_return(const struct machine_code *code, uint64_t address)
{
	static const uint32_t choose_rt_sigreturn = 0xd2801168, system_call = 0xd4000001;
	if (a64_fetch(code, address) == system_call)
		address -= A64_INSTRUCTION_SIZE;
	return a64_fetch(code, address) == choose_rt_sigreturn &&
	       a64_fetch(code, address + A64_INSTRUCTION_SIZE) == system_call;
}
