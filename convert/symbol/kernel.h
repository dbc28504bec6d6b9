/* Names kernel addresses from kallsyms, if there is a copy for the kernel that the recording was made on.
 * The kernel takes its time to print the table, so it is read only as far as the addresses asked for. */
#pragma once

#include <stdio.h>

#include "convert/space/space.h"
#include "convert/symbol/frame.h"

struct kernel_symbol {
	uint64_t address;
	uint32_t name, module;
};

struct kernel_symbols {
	const struct space *space;
	bool opened;
	FILE *table;    /* NULL once it has all been read */
	uint64_t shift; /* from the recording's addresses to the table's; not 0 after a reboot */
	VECTOR(struct kernel_symbol) symbols;
	struct buffer names; /* a symbol that is not code has the name at 0, which is empty */
};

struct frame kernel_frame(struct kernel_symbols *kernel, uint64_t address, struct intern_table *strings);
void kernel_symbols_free(struct kernel_symbols *kernel);
