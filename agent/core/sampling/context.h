/* The registers of a thread that a signal has interrupted. Async-signal-safe. */
#pragma once

#include <ucontext.h>

#include "common/base/machine.h"
#include "common/control/sample_pool.h"

#if HOST_IS_X86_64

static inline uint64_t context_pc(const ucontext_t *context)
{
	return context->uc_mcontext.gregs[REG_RIP];
}

static inline uint64_t context_sp(const ucontext_t *context)
{
	return context->uc_mcontext.gregs[REG_RSP];
}

/* In the order of SAMPLE_REGISTER_MASK. The flags stand in for the two segment registers, which no one
 * reads. */
static inline void context_copy_registers(const ucontext_t *context, uint64_t *registers)
{
	static const uint8_t sources[SAMPLE_REGISTER_COUNT] = {
		REG_RAX, REG_RBX, REG_RCX, REG_RDX, REG_RSI, REG_RDI, REG_RBP, REG_RSP, REG_RIP, REG_EFL,
		REG_EFL, REG_EFL, REG_R8,  REG_R9,  REG_R10, REG_R11, REG_R12, REG_R13, REG_R14, REG_R15};
	for (size_t i = 0; i < SAMPLE_REGISTER_COUNT; i++)
		registers[i] = context->uc_mcontext.gregs[sources[i]];
}

#else

static inline uint64_t context_sp(const ucontext_t *context)
{
	return context->uc_mcontext.sp;
}

/* A sample has room for x86-64's alone, so activity.c starts no sampler here. */
static inline void context_copy_registers(const ucontext_t *context, uint64_t *registers)
{
}

#endif
