#include "convert/symbol/plt.h"

#include "convert/arch/architecture.h"

/* The same on every architecture that has a folder in convert/arch/. */
enum { ENTRY_SIZE = 16, SLOT_SIZE = 8, RESERVED_SLOTS = 3 };

static const char *symbol_name(Elf *elf, size_t table_index, size_t symbol_index)
{
	Elf_Scn *table = elf_getscn(elf, table_index);
	GElf_Shdr header;
	GElf_Sym symbol;
	if (!symbol_index || !gelf_getshdr(table, &header) ||
	    !gelf_getsym(elf_getdata(table, NULL), (int)symbol_index, &symbol))
		return NULL;
	return elf_strptr(elf, header.sh_link, symbol.st_name);
}

/* Entries are in the order of their slots in the global offset table, and end where the section does. */
const char *plt_target(const struct elf_file *file, uint64_t address)
{
	GElf_Shdr plt, relocations, slots;
	Elf_Scn *section = elf_file_section(file, ".rela.plt", &relocations);
	if (!section ||
	    (!elf_file_section(file, ".plt.sec", &plt) && !elf_file_section(file, ".plt", &plt)) ||
	    (!elf_file_section(file, ".got.plt", &slots) && !elf_file_section(file, ".got", &slots)))
		return NULL;
	uint64_t entries_size = relocations.sh_size / sizeof(Elf64_Rela) * ENTRY_SIZE;
	const struct architecture *architecture = architecture_by_elf_machine(elf_file_machine(file));
	uint64_t offset =
		address - plt.sh_addr - (architecture->plt.header_size ?: plt.sh_size - entries_size);
	uint64_t slot = slots.sh_addr + (RESERVED_SLOTS + offset / ENTRY_SIZE) * SLOT_SIZE;
	GElf_Rela relocation;
	for (int i = 0; offset < entries_size && gelf_getrela(elf_getdata(section, NULL), i, &relocation);
	     i++)
		if (relocation.r_offset == slot &&
		    GELF_R_TYPE(relocation.r_info) != architecture->plt.relocation_without_entry)
			return symbol_name(file->elf, relocations.sh_link, GELF_R_SYM(relocation.r_info));
	return NULL;
}
