/* AArch64's row. */
#include "convert/arch/architecture.h"

#include <elf.h>

#include "convert/arch/aarch64/decode.h"

_Static_assert((int)A64_PC == REGISTER_PC && (int)A64_SP == REGISTER_SP && (int)A64_FP == REGISTER_FP,
               "the first three registers are those that every architecture has");
_Static_assert((int)A64_REGISTER_COUNT <= REGISTER_LIMIT, "a register set has room for all");

/* A signal's frame starts with the siginfo_t. Its ucontext has x0 to x30, the stack pointer and the pc here.
 */
enum { SIGNAL_REGISTERS = 312, STATUS_SP = 31, STATUS_PC = 32 };
/* The record of the vector registers comes next, and starts with its magic number and its size. */
enum { SIGNAL_VECTORS = 592 };
#define VECTORS_HEADER (0x46508001 | 528ULL << 32)
enum { PERF_VECTOR_LENGTH = 46 };

#define DESCRIPTION(constant, name, index) {name, index, index, index, index},
static const struct register_description registers[] = {A64_REGISTERS(DESCRIPTION)};

const struct architecture architecture_aarch64 = {
	.name = "aarch64",
	.elf_machine = EM_AARCH64,
	.perf_names = {"aarch64", "arm64"},
	.opcodes_name = "aarch64",
	/* The relocations of thread-local descriptors have no entries, so entries are counted from the start.
         */
	.plt = {.header_size = 32, .relocation_without_entry = R_AARCH64_TLSDESC},

	.registers = registers,
	.register_count = A64_REGISTER_COUNT,
	.link_register = A64_LR,
	.preserved_registers = A64_PRESERVED_REGISTERS,
	.perf_refused_bits = UINT64_MAX << (STATUS_PC + 1) & ~(1ULL << PERF_VECTOR_LENGTH),
	.status_words = 34,
	.thread_pointer_note = NT_ARM_TLS,
	.tls_lies_above = true,
	.signal_frame = {.sp_offset = SIGNAL_REGISTERS + STATUS_SP * WORD_SIZE,
                         .pc_offset = SIGNAL_REGISTERS + STATUS_PC * WORD_SIZE,
                         .registers_offset = SIGNAL_REGISTERS,
                         .magic_offset = SIGNAL_VECTORS,
                         .magic = VECTORS_HEADER},

	.code_address_mask = A64_ADDRESS_MASK,
	.stack_alignment = 16,
	.frame_pointer_save = {.length = A64_INSTRUCTION_SIZE, .stack_size = 2 * WORD_SIZE},

	.decode = a64_decode_flow,
	.follows_call = a64_follows_call,
	.follows_indirect_call = a64_follows_indirect_call,
	.direct_call_length = A64_INSTRUCTION_SIZE,
	.is_plt_entry = a64_is_plt_entry,
	.find_frame_setup = a64_find_frame_setup,
	.run_ahead = a64_run_ahead,
	.shape_after = a64_shape_after,
	.is_signal_return = a64_is_signal_return,
	.read_flag = a64_read_flag,
};
