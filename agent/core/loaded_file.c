#include "agent/core/loaded_file.h"

#include <stddef.h>

struct search {
	uint64_t address;
	struct dl_phdr_info *found;
};

static int match(struct dl_phdr_info *file, size_t size, void *context)
{
	const struct search *search = context;
	for (size_t i = 0; i < file->dlpi_phnum; i++) {
		const Elf64_Phdr *segment = &file->dlpi_phdr[i];
		if (segment->p_type == PT_LOAD &&
		    search->address - file->dlpi_addr - segment->p_vaddr < segment->p_memsz) {
			*search->found = *file;
			return true;
		}
	}
	return false;
}

bool loaded_file_find(struct dl_phdr_info *file, uint64_t address)
{
	return dl_iterate_phdr(match, &(struct search){address, file});
}

const Elf64_Phdr *loaded_file_segment(const struct dl_phdr_info *file, uint32_t type)
{
	for (size_t i = 0; i < file->dlpi_phnum; i++)
		if (file->dlpi_phdr[i].p_type == type)
			return &file->dlpi_phdr[i];
	return NULL;
}

uint64_t loaded_file_value(const struct dl_phdr_info *file, int64_t tag)
{
	const Elf64_Phdr *segment = loaded_file_segment(file, PT_DYNAMIC);
	for (const Elf64_Dyn *entry = segment ? (const void *)(file->dlpi_addr + segment->p_vaddr) : NULL;
	     entry && entry->d_tag; entry++)
		if (entry->d_tag == tag)
			return entry->d_un.d_val;
	return 0;
}

/* glibc relocates these in place, and musl does not. */
const void *loaded_file_table(const struct dl_phdr_info *file, int64_t tag)
{
	uint64_t address = loaded_file_value(file, tag);
	return (const void *)(address && address < file->dlpi_addr ? address + file->dlpi_addr : address);
}
