/* The x86-64 registers that unwinding tracks, in DWARF's numbering. Any of them may be unknown. */
#pragma once

#include <stdbool.h>
#include <stdint.h>

#include "common/base/cursor.h"

enum x86_register {
	X86_RAX,
	X86_RDX,
	X86_RCX,
	X86_RBX,
	X86_RSI,
	X86_RDI,
	X86_RBP,
	X86_RSP,
	X86_R8,
	X86_R9,
	X86_R10,
	X86_R11,
	X86_R12,
	X86_R13,
	X86_R14,
	X86_R15,
	X86_RIP,
	REGISTER_COUNT,
	NO_REGISTER = REGISTER_COUNT,
};

/* What every stepper may use, whatever the architecture. */
enum { REGISTER_PC = X86_RIP, REGISTER_SP = X86_RSP, REGISTER_FP = X86_RBP };
#define WORD_SIZE ((uint64_t)8)

/* The registers that a C function gives back as it found them. */
enum {
	CALLEE_SAVED_REGISTERS =
		1 << X86_RBX | 1 << X86_RBP | 1 << X86_R12 | 1 << X86_R13 | 1 << X86_R14 | 1 << X86_R15,
};

extern const char *const register_names[REGISTER_COUNT];

struct registers {
	uint64_t values[REGISTER_COUNT];
	uint32_t known; /* a bit for each */
};

static inline bool registers_have(const struct registers *registers, unsigned number)
{
	return number < REGISTER_COUNT && (registers->known >> number & 1);
}

/* 0 if it is unknown. */
static inline uint64_t registers_get(const struct registers *registers, unsigned number)
{
	return registers_have(registers, number) ? registers->values[number] : 0;
}

static inline void registers_set(struct registers *registers, unsigned number, uint64_t value)
{
	registers->values[number] = value;
	registers->known |= 1U << number;
}

static inline void registers_forget(struct registers *registers, unsigned number)
{
	registers->known &= ~(1U << number);
}

/* From the kernel's user_regs_struct, as ptrace and cores give it. */
struct registers registers_from_user_struct(const uint64_t *words);
/* From a sample's register dump, which holds the registers whose bits `mask` has, in the kernel's order. */
struct registers registers_from_kernel(uint64_t mask, struct cursor dump);
