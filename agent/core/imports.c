#include "agent/core/imports.h"

#include <sys/mman.h>
#include <unistd.h>

#include "agent/core/loaded_file.h"
#include "common/base/alloc.h"
#include "common/base/text.h"

/* The loader has made the whole pages of the RELRO segment read-only. */
static bool write_slot(const struct dl_phdr_info *file, uint64_t offset, void *value)
{
	const Elf64_Phdr *relro = loaded_file_segment(file, PT_GNU_RELRO);
	uint64_t page_size = getpagesize(), page = offset - offset % page_size;
	bool is_protected =
		relro && offset >= relro->p_vaddr && page + page_size <= relro->p_vaddr + relro->p_memsz;
	void *start = (void *)(file->dlpi_addr + page);
	if (is_protected && mprotect(start, page_size, PROT_READ | PROT_WRITE))
		return false;
	*(void *_Atomic *)(file->dlpi_addr + offset) = value;
	if (is_protected)
		mprotect(start, page_size, PROT_READ);
	return true;
}

bool import_divert(const struct dl_phdr_info *file, const char *name, void *replacement)
{
	static const int64_t tables[][2] = {{DT_RELA, DT_RELASZ}, {DT_JMPREL, DT_PLTRELSZ}};
	const Elf64_Sym *symbols = loaded_file_table(file, DT_SYMTAB);
	const char *names = loaded_file_table(file, DT_STRTAB);
	bool diverted = false;
	for (size_t table = 0; table < ARRAY_SIZE(tables) && symbols && names; table++) {
		const Elf64_Rela *relocations = loaded_file_table(file, tables[table][0]);
		for (size_t i = 0;
		     relocations && i < loaded_file_value(file, tables[table][1]) / sizeof(*relocations);
		     i++) {
			uint64_t type = ELF64_R_TYPE(relocations[i].r_info);
			if ((type == R_X86_64_GLOB_DAT || type == R_X86_64_JUMP_SLOT) &&
			    text_equal(names + symbols[ELF64_R_SYM(relocations[i].r_info)].st_name, name))
				diverted |= write_slot(file, relocations[i].r_offset, replacement);
		}
	}
	return diverted;
}
