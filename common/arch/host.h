/* The architecture that this build runs on. Agents and the recorder depend on it; reading a recording or a
 * core never does. Each architecture's own host.h defines:
 *
 *   HOST_MACHINE              its ELF number
 *   HOST_DATA_IMPORT          the type of relocation that fills a slot of the global offset table
 *   HOST_FUNCTION_IMPORT      the same, for a slot that a PLT entry jumps through
 *   HOST_TLS_LIES_ABOVE       whether thread-local storage lies above the thread pointer
 *   HOST_DWARF_SP, _FP, _RETURN_ADDRESS
 *                             columns in call frame information
 *   HOST_CALL_PUSHES          how many bytes a call puts on the stack
 *   HOST_INSTRUCTION_ALIGNMENT
 *   SAMPLE_REGISTER_MASK      the registers that a sample has, as perf's bits
 *   SAMPLE_REGISTER_COUNT     how many those are
 *   SAMPLE_REGISTER_PC, _SP   the indexes of two of them
 *   sample_is_at_system_call  whether a sample's registers are those of the return from a system call
 *   HOST_RESTARTS_FAILED_CALLS
 *                             whether status_restart_failed_call can do its job
 *   status_restart_failed_call
 *                             changes the NT_PRSTATUS registers of a thread whose stop has made a system call
 * fail with EINTR, so that it makes the call again. Returns whether it has status_restarts_call      whether
 * such registers are of a thread that will make its call again context_pc, context_sp    registers of a
 * thread that a signal has interrupted context_set_pc            where it goes on context_capture makes such
 * a context of the calling function context_copy_registers    all of a sample's registers, from the same
 *
 * The functions are async-signal-safe. Test the constants with `if` where both branches compile
 * everywhere. */
#pragma once

#if defined(__x86_64__)
#include "common/arch/x86_64/host.h"
#elif defined(__aarch64__)
#include "common/arch/aarch64/host.h"
#else
#error "only x86-64 and aarch64 are supported: docs/architecture.md tells how to add another"
#endif

/* For messages: the architectures whose stacks can be unwound, on whichever host. */
#define UNWOUND_ARCHITECTURES "x86-64 and aarch64"
