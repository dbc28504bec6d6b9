#include "agent/core/linking/imports.h"

#include "agent/core/linking/loaded_file.h"
#include "common/arch/host.h"
#include "common/base/alloc.h"
#include "common/base/text.h"

static bool is_import(uint64_t type)
{
	return type == HOST_DATA_IMPORT || type == HOST_FUNCTION_IMPORT;
}

/* Chooses imports by their name, or else by their present value. */
static bool divert(const struct dl_phdr_info *file, const char *name, const void *function, void *replacement)
{
	const Elf64_Sym *symbols = loaded_file_table(file, DT_SYMTAB);
	const char *names = loaded_file_table(file, DT_STRTAB);
	/* The first table starts with relocations that name no symbol, of which a large program has very
	 * many. */
	const struct {
		const Elf64_Rela *entries;
		size_t size, first;
	} tables[] = {
		{loaded_file_table(file, DT_RELA), loaded_file_value(file, DT_RELASZ),
	         loaded_file_value(file, DT_RELACOUNT)},
		{loaded_file_table(file, DT_JMPREL), loaded_file_value(file, DT_PLTRELSZ)},
	};
	bool diverted = false;
	for (size_t table = 0; table < ARRAY_SIZE(tables) && symbols && names; table++) {
		for (size_t i = tables[table].first; i < tables[table].size / sizeof(Elf64_Rela); i++) {
			const Elf64_Rela *entry = &tables[table].entries[i];
			const void *const *slot = (const void *)(file->dlpi_addr + entry->r_offset);
			if (is_import(ELF64_R_TYPE(entry->r_info)) &&
			    (name ? text_equal(names + symbols[ELF64_R_SYM(entry->r_info)].st_name, name)
			          : *slot == function))
				diverted |= loaded_file_write(file, slot, (uintptr_t)replacement);
		}
	}
	return diverted;
}

bool import_divert(const struct dl_phdr_info *file, const char *name, void *replacement)
{
	return divert(file, name, NULL, replacement);
}

void import_rebind(const struct dl_phdr_info *file, const void *function, void *replacement)
{
	divert(file, NULL, function, replacement);
}
