/* The function symbols of one ELF file, sorted once. Sizes are respected: in a stripped library, the nearest
 * symbol below an address is often another function's. */
#pragma once

#include <elfutils/libdwfl.h>

#include "convert/space/module.h"

struct elf_symbol {
	uint64_t start, size;
	const char *name;
	uint8_t binding;
	uint64_t section_end; /* set for hand-written code, which often has no size */
};

struct elf_symbols {
	/* One of these two owns the names. */
	Dwfl *dwfl;
	struct intern_table copied_names;
	VECTOR(struct elf_symbol) symbols;
};

/* From the module's file, which must have been found, or from its debug file if that has more. */
void elf_symbols_read(struct elf_symbols *symbols, struct module *module);
/* NULL if no symbol covers the address. */
const struct elf_symbol *elf_symbols_at(const struct elf_symbols *symbols, uint64_t address);
/* The name as it is stored, or NULL. */
const char *elf_symbols_find(const struct elf_symbols *symbols, uint64_t address);
void elf_symbols_free(struct elf_symbols *symbols);
