/* What common/arch/host.h asks of AArch64. */
#pragma once

#include <elf.h>
#include <stdbool.h>
#include <stdint.h>
#include <ucontext.h>

#define HOST_MACHINE EM_AARCH64
#define HOST_DATA_IMPORT R_AARCH64_GLOB_DAT
#define HOST_FUNCTION_IMPORT R_AARCH64_JUMP_SLOT
#define HOST_TLS_LIES_ABOVE true
#define HOST_RESTARTS_FAILED_CALLS false

enum { HOST_DWARF_FP = 29, HOST_DWARF_RETURN_ADDRESS = 30, HOST_DWARF_SP = 31 };
enum { HOST_CALL_PUSHES = 0, HOST_INSTRUCTION_ALIGNMENT = 4 };

/* A sample has x0 to x30, and then these. */
enum { SAMPLE_REGISTER_SP = 31, SAMPLE_REGISTER_PC, SAMPLE_REGISTER_COUNT };
#define SAMPLE_REGISTER_MASK ((1ULL << SAMPLE_REGISTER_COUNT) - 1)

/* No register shows that. */
static inline bool sample_is_at_system_call(const uint64_t *registers)
{
	return false;
}

/* The result has taken the place of the call's first argument, which ptrace cannot get back. */
static inline bool status_restart_failed_call(const uint64_t *status)
{
	return false;
}

static inline bool status_restarts_call(const uint64_t *status)
{
	return false;
}

static inline uint64_t context_pc(const ucontext_t *context)
{
	return context->uc_mcontext.pc;
}

static inline void context_set_pc(ucontext_t *context, uint64_t pc)
{
	context->uc_mcontext.pc = pc;
}

static inline uint64_t context_sp(const ucontext_t *context)
{
	return context->uc_mcontext.sp;
}

static inline void context_copy_registers(const ucontext_t *context, uint64_t *registers)
{
	for (int i = 0; i < SAMPLE_REGISTER_SP; i++)
		registers[i] = context->uc_mcontext.regs[i];
	registers[SAMPLE_REGISTER_SP] = context_sp(context);
	registers[SAMPLE_REGISTER_PC] = context_pc(context);
}

__attribute__((always_inline)) static inline void context_capture(ucontext_t *context)
{
	__asm__ volatile(
		"stp x19, x20, [%0, #19 * 8]; stp x21, x22, [%0, #21 * 8]; stp x28, x29, [%0, #28 * 8];"
		"mov x16, sp; adr x17, .; str x30, [%0, #30 * 8]; stp x16, x17, [%0, #31 * 8]"
		:
		: "r"(context->uc_mcontext.regs)
		: "x16", "x17", "memory");
}
