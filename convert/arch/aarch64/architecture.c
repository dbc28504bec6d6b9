/* AArch64's row. Its callchains are converted and its code is disassembled, but its stacks are not unwound.
 */
#include "convert/arch/architecture.h"

#include <elf.h>

const struct architecture architecture_aarch64 = {
	.name = "aarch64",
	.elf_machine = EM_AARCH64,
	.perf_names = {"aarch64", "arm64"},
	.opcodes_name = "aarch64",
	/* The relocations of thread-local descriptors have no entries, so entries are counted from the start.
         */
	.plt = {.header_size = 32, .relocation_without_entry = R_AARCH64_TLSDESC},
};
