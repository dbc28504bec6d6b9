#include "convert/arch/x86_64/registers.h"

#include "common/base/alloc.h"

const char *const register_names[REGISTER_COUNT] = {"rax", "rdx", "rcx", "rbx", "rsi", "rdi",
                                                    "rbp", "rsp", "r8",  "r9",  "r10", "r11",
                                                    "r12", "r13", "r14", "r15", "rip"};

/* enum perf_event_x86_regs: the flags and six segment registers lie between rip and r8. */
static const uint8_t from_kernel_number[] = {
	X86_RAX, X86_RBX,     X86_RCX,     X86_RDX,     X86_RSI,     X86_RDI,     X86_RBP,     X86_RSP,
	X86_RIP, NO_REGISTER, NO_REGISTER, NO_REGISTER, NO_REGISTER, NO_REGISTER, NO_REGISTER, NO_REGISTER,
	X86_R8,  X86_R9,      X86_R10,     X86_R11,     X86_R12,     X86_R13,     X86_R14,     X86_R15,
};

struct registers registers_from_kernel(uint64_t mask, struct cursor dump)
{
	struct registers registers = {0};
	for (; mask; mask &= mask - 1) {
		size_t number = __builtin_ctzll(mask);
		uint64_t value = cursor_u64(&dump);
		if (!dump.failed && number < ARRAY_SIZE(from_kernel_number) &&
		    from_kernel_number[number] != NO_REGISTER)
			registers_set(&registers, from_kernel_number[number], value);
	}
	return registers;
}

struct registers registers_from_user_struct(const uint64_t *words)
{
	static const uint8_t order[] = {X86_R15,     X86_R14, X86_R13,     X86_R12,     X86_RBP,
	                                X86_RBX,     X86_R11, X86_R10,     X86_R9,      X86_R8,
	                                X86_RAX,     X86_RCX, X86_RDX,     X86_RSI,     X86_RDI,
	                                NO_REGISTER, X86_RIP, NO_REGISTER, NO_REGISTER, X86_RSP};
	struct registers registers = {0};
	for (size_t i = 0; i < ARRAY_SIZE(order); i++)
		if (order[i] != NO_REGISTER)
			registers_set(&registers, order[i], words[i]);
	return registers;
}
