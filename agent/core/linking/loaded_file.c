#include "agent/core/linking/loaded_file.h"

#include <stddef.h>
#include <sys/mman.h>
#include <unistd.h>

#include "common/base/alloc.h"
#include "common/base/text.h"

struct search {
	uint64_t address;
	struct dl_phdr_info *found;
};

static const Elf64_Phdr *segment_at(const struct dl_phdr_info *file, uint64_t address)
{
	for (size_t i = 0; i < file->dlpi_phnum; i++) {
		const Elf64_Phdr *segment = &file->dlpi_phdr[i];
		if (segment->p_type == PT_LOAD &&
		    address - file->dlpi_addr - segment->p_vaddr < segment->p_memsz)
			return segment;
	}
	return NULL;
}

static int match(struct dl_phdr_info *file, size_t size, void *context)
{
	const struct search *search = context;
	if (!segment_at(file, search->address))
		return false;
	*search->found = *file;
	return true;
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

/* The loader has made the whole pages of the RELRO segment read-only. */
static int protection_of(const struct dl_phdr_info *file, uint64_t address)
{
	const Elf64_Phdr *segment = segment_at(file, address),
			 *relro = loaded_file_segment(file, PT_GNU_RELRO);
	uint64_t page_size = getpagesize(), offset = address - file->dlpi_addr;
	if (relro && offset >= relro->p_vaddr &&
	    ALIGN_UP(offset + 1, page_size) <= relro->p_vaddr + relro->p_memsz)
		return PROT_READ;
	return PROT_READ | (segment && segment->p_flags & PF_W ? PROT_WRITE : 0) |
	       (segment && segment->p_flags & PF_X ? PROT_EXEC : 0);
}

bool loaded_file_write(const struct dl_phdr_info *file, const void *word, uint64_t value)
{
	uint64_t address = (uintptr_t)word, page_size = getpagesize();
	void *page = (void *)(address - address % page_size);
	int protection = protection_of(file, address);
	bool is_protected = !(protection & PROT_WRITE);
	if (is_protected && mprotect(page, page_size, protection | PROT_WRITE))
		return false;
	*(_Atomic uint64_t *)address = value;
	if (is_protected)
		mprotect(page, page_size, protection);
	return true;
}

struct gnu_hash_table {
	uint32_t bucket_count, first_symbol, bloom_count, bloom_shift;
	uint64_t bloom[];
};

static uint32_t gnu_hash(const char *name)
{
	uint32_t hash = 5381;
	for (; *name; name++)
		hash = hash * 33 + (uint8_t)*name;
	return hash;
}

const Elf64_Sym *loaded_file_export(const struct dl_phdr_info *file, const char *name,
                                    const Elf64_Sym *previous)
{
	const struct gnu_hash_table *table = loaded_file_table(file, DT_GNU_HASH);
	if (!table || !table->bucket_count)
		return NULL;
	const uint32_t *buckets = (const uint32_t *)(table->bloom + table->bloom_count);
	const uint32_t *chain = buckets + table->bucket_count;
	uint32_t hash = gnu_hash(name);
	/* A chain's entry is its symbol's hash, but for the lowest bit, which marks the chain's end. */
	for (uint32_t i = buckets[hash % table->bucket_count]; i;
	     i = chain[i - table->first_symbol] & 1 ? 0 : i + 1) {
		if ((chain[i - table->first_symbol] | 1) != (hash | 1))
			continue;
		const Elf64_Sym *symbol = (const Elf64_Sym *)loaded_file_table(file, DT_SYMTAB) + i;
		const char *names = loaded_file_table(file, DT_STRTAB);
		if ((!previous || symbol > previous) && symbol->st_shndx != SHN_UNDEF &&
		    ELF64_ST_TYPE(symbol->st_info) == STT_FUNC && text_equal(names + symbol->st_name, name))
			return symbol;
	}
	return NULL;
}
