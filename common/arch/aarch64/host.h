/* What common/arch/host.h asks of AArch64. Its stacks are not unwound, so no sampler starts here, and a
 * sample has room for the stack pointer and the pc alone. */
#pragma once

#include <elf.h>
#include <stdbool.h>
#include <stdint.h>
#include <ucontext.h>

#define HOST_MACHINE EM_AARCH64
#define HOST_DATA_IMPORT R_AARCH64_GLOB_DAT
#define HOST_FUNCTION_IMPORT R_AARCH64_JUMP_SLOT
#define HOST_CAN_UNWIND false

#define SAMPLE_REGISTER_MASK (1ULL << 31 | 1ULL << 32)
enum { SAMPLE_REGISTER_SP, SAMPLE_REGISTER_PC, SAMPLE_REGISTER_COUNT };

/* No register shows that. */
static inline bool sample_is_at_system_call(const uint64_t *registers)
{
	return false;
}

static inline uint64_t context_pc(const ucontext_t *context)
{
	return context->uc_mcontext.pc;
}

static inline uint64_t context_sp(const ucontext_t *context)
{
	return context->uc_mcontext.sp;
}

static inline void context_copy_registers(const ucontext_t *context, uint64_t *registers)
{
	registers[SAMPLE_REGISTER_SP] = context_sp(context);
	registers[SAMPLE_REGISTER_PC] = context_pc(context);
}

static inline void context_capture(ucontext_t *context)
{
	context->uc_mcontext.pc = (uintptr_t)__builtin_return_address(0);
	context->uc_mcontext.sp = (uintptr_t)__builtin_dwarf_cfa();
}
