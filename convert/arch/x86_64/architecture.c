/* x86-64's row. */
#include "convert/arch/architecture.h"

#include <elf.h>
#include <string.h>

#include "convert/arch/x86_64/decode.h"

_Static_assert((int)X86_RIP == REGISTER_PC && (int)X86_RSP == REGISTER_SP && (int)X86_RBP == REGISTER_FP,
               "the first three registers are those that every architecture has");
_Static_assert((int)X86_REGISTER_COUNT <= REGISTER_LIMIT, "a register set has room for all");

/* Where the kernel's ucontext has its uc_link, which is always 0, and its gregs; and its size. The siginfo_t
 * follows it. */
enum { CONTEXT_LINK = 8, CONTEXT_REGISTERS = 40, CONTEXT_SIZE = 304 };

#define DESCRIPTION(constant, name, dwarf, perf, status, context) {name, dwarf, perf, status, context},
static const struct register_description registers[] = {X86_64_REGISTERS(DESCRIPTION)};

/* musl's trampoline, which unlike glibc's has no call frame information: `mov rax, 15; syscall`. */
static bool is_signal_return(const struct machine_code *code, uint64_t address)
{
	static const uint8_t trampoline[] = {0x48, 0xc7, 0xc0, 0x0f, 0x00, 0x00, 0x00, 0x0f, 0x05};
	uint64_t offset = address - code->start;
	return code->bytes && offset < code->size && code->size - offset >= sizeof(trampoline) &&
	       !memcmp(code->bytes + offset, trampoline, sizeof(trampoline));
}

const struct architecture architecture_x86_64 = {
	.name = "x86-64",
	.elf_machine = EM_X86_64,
	.perf_names = {"x86_64"},
	.opcodes_name = "i386:x86-64",
	.opcodes_intel_name = "i386:x86-64:intel",

	.registers = registers,
	.register_count = X86_REGISTER_COUNT,
	.link_register = NO_REGISTER,
	.preserved_registers = X86_PRESERVED_REGISTERS,
	.perf_refused_bits = X86_PERF_REFUSED_MASK,
	.status_words = 27,
	.thread_pointer_note = NT_PRSTATUS,
	.thread_pointer_index = 21, /* fs_base */
	.signal_frame = {.sp_offset = CONTEXT_REGISTERS + X86_CONTEXT_RSP * WORD_SIZE,
                         .pc_offset = CONTEXT_REGISTERS + X86_CONTEXT_RIP * WORD_SIZE,
                         .info_offset = CONTEXT_SIZE,
                         .registers_offset = CONTEXT_REGISTERS,
                         .magic_offset = CONTEXT_LINK},

	.code_address_mask = UINT64_MAX,
	.stack_alignment = 16,
	.red_zone = 128,
	.frame_pointer_save = {.length = 1, .stack_size = WORD_SIZE}, /* push rbp */

	.decode = x86_decode_flow,
	.follows_call = x86_follows_call,
	.follows_indirect_call = x86_follows_indirect_call,
	.direct_call_length = X86_DIRECT_CALL_LENGTH,
	.is_plt_entry = x86_is_plt_entry,
	.find_frame_setup = x86_find_frame_setup,
	.run_ahead = x86_run_ahead,
	.shape_after = x86_shape_after,
	.is_signal_return = is_signal_return,
	.read_flag = x86_read_flag,
};
