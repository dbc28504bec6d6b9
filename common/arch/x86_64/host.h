/* What common/arch/host.h asks of x86-64. */
#pragma once

#include <elf.h>
#include <errno.h>
#include <stdbool.h>
#include <stdint.h>
#include <sys/syscall.h>
#include <ucontext.h>

#include "common/arch/x86_64/registers.h"

#define HOST_MACHINE EM_X86_64
#define HOST_DATA_IMPORT R_X86_64_GLOB_DAT
#define HOST_FUNCTION_IMPORT R_X86_64_JUMP_SLOT
#define HOST_TLS_LIES_ABOVE false
#define HOST_RESTARTS_FAILED_CALLS true

enum {
	HOST_DWARF_SP = X86_DWARF_RSP,
	HOST_DWARF_FP = X86_DWARF_RBP,
	HOST_DWARF_RETURN_ADDRESS = X86_DWARF_RIP
};
enum { HOST_CALL_PUSHES = 8, HOST_INSTRUCTION_ALIGNMENT = 1 };

/* A sample has its registers in the order of their bits. */
#define SAMPLE_REGISTER_MASK X86_PERF_FULL_MASK
#define X86_SAMPLE_INDEX(bit) __builtin_popcount(SAMPLE_REGISTER_MASK &((1U << (bit)) - 1))

enum {
	SAMPLE_REGISTER_COUNT = __builtin_popcount(SAMPLE_REGISTER_MASK),
	SAMPLE_REGISTER_PC = X86_SAMPLE_INDEX(X86_PERF_RIP),
	SAMPLE_REGISTER_SP = X86_SAMPLE_INDEX(X86_PERF_RSP),
	SAMPLE_REGISTER_ARGUMENT = X86_SAMPLE_INDEX(X86_PERF_RDI), /* a system call's first */
};

/* The syscall instruction leaves its return address in rcx. */
static inline bool sample_is_at_system_call(const uint64_t *registers)
{
	return registers[X86_SAMPLE_INDEX(X86_PERF_RCX)] == registers[SAMPLE_REGISTER_PC];
}

/* The kernel's own results, which no program sees. With the second it makes the call again, unless a signal's
 * handler runs. */
enum { KERNEL_FIRST_RESTART = 512, KERNEL_RESTART_UNLESS_HANDLED = 514, KERNEL_LAST_RESTART = 516 };
enum { X86_STATUS_RESULT = 10, X86_STATUS_CALL = 15 };

/* Only close fails after it has done its work. */
static inline bool status_restart_failed_call(uint64_t *status)
{
	int64_t call = (int64_t)status[X86_STATUS_CALL];
	if (call < 0 || call == SYS_close || (int64_t)status[X86_STATUS_RESULT] != -EINTR)
		return false;
	status[X86_STATUS_RESULT] = -KERNEL_RESTART_UNLESS_HANDLED;
	return true;
}

static inline bool status_restarts_call(const uint64_t *status)
{
	uint64_t failure = -status[X86_STATUS_RESULT];
	return (int64_t)status[X86_STATUS_CALL] >= 0 && failure >= KERNEL_FIRST_RESTART &&
	       failure <= KERNEL_LAST_RESTART;
}

static inline uint64_t context_pc(const ucontext_t *context)
{
	return context->uc_mcontext.gregs[X86_CONTEXT_RIP];
}

static inline void context_set_pc(ucontext_t *context, uint64_t pc)
{
	context->uc_mcontext.gregs[X86_CONTEXT_RIP] = (greg_t)pc;
}

static inline uint64_t context_sp(const ucontext_t *context)
{
	return context->uc_mcontext.gregs[X86_CONTEXT_RSP];
}

/* Fills in what unwinding from the calling function needs. getcontext would make a system call, and musl
 * lacks it. */
__attribute__((always_inline)) static inline void context_capture(ucontext_t *context)
{
	greg_t *saved = context->uc_mcontext.gregs;
	__asm__ volatile("lea 0(%%rip), %%rax; mov %%rax, %0; mov %%rsp, %1; mov %%rbp, %2; mov %%rbx, %3;"
	                 "mov %%r12, %4; mov %%r13, %5; mov %%r14, %6; mov %%r15, %7"
	                 : "=m"(saved[REG_RIP]), "=m"(saved[REG_RSP]), "=m"(saved[REG_RBP]),
	                   "=m"(saved[REG_RBX]), "=m"(saved[REG_R12]), "=m"(saved[REG_R13]),
	                   "=m"(saved[REG_R14]), "=m"(saved[REG_R15])
	                 :
	                 : "rax");
}

#define X86_COPY_REGISTER(constant, name, dwarf, perf, status, index) \
	registers[X86_SAMPLE_INDEX(perf)] = context->uc_mcontext.gregs[index];

/* The flags also stand in for cs and ss, which no one reads. */
static inline void context_copy_registers(const ucontext_t *context, uint64_t *registers)
{
	for (int i = SAMPLE_REGISTER_PC + 1; i < X86_SAMPLE_INDEX(X86_PERF_R8); i++)
		registers[i] = context->uc_mcontext.gregs[REG_EFL];
	X86_64_REGISTERS(X86_COPY_REGISTER)
}
