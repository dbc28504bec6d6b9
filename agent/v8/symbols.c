#include "agent/v8/symbols.h"

#include <dlfcn.h>
#include <fcntl.h>
#include <stdbool.h>
#include <string.h>
#include <sys/auxv.h>
#include <unistd.h>

#include "agent/core/linking/loaded_file.h"
#include "agent/core/own_memory.h"
#include "common/base/alloc.h"
#include "common/base/text.h"

enum { SYMBOLS_PER_READ = 512, NAME_BYTES_PER_READ = 1 << 16, COMPARED_BYTES = 256 };

static bool read_at(int fd, void *target, size_t size, uint64_t offset)
{
	return pread(fd, target, size, (off_t)offset) == (ssize_t)size;
}

static bool read_section(int fd, const Elf64_Ehdr *header, unsigned index, Elf64_Shdr *section)
{
	return index < header->e_shnum &&
	       read_at(fd, section, sizeof(*section), header->e_shoff + index * sizeof(*section));
}

/* The name's offset in a string table, or 0. Reads overlap, so that one of them has all of it. */
static uint64_t search_names(int fd, const Elf64_Shdr *names, const char *name)
{
	AUTO_FREE char *text = malloc(NAME_BYTES_PER_READ);
	size_t length = strlen(name) + 1;
	for (uint64_t done = 0; text && done < names->sh_size; done += NAME_BYTES_PER_READ - length) {
		size_t size = MIN(names->sh_size - done, NAME_BYTES_PER_READ);
		const char *match = read_at(fd, text, size, names->sh_offset + done)
		                            ? memmem(text, size, name, length)
		                            : NULL;
		if (match)
			return done + (match - text);
	}
	return 0;
}

static bool search_table(int fd, const Elf64_Shdr *table, uint64_t name, Elf64_Sym *found)
{
	Elf64_Sym symbols[SYMBOLS_PER_READ];
	for (size_t done = 0, total = table->sh_size / sizeof(*symbols), count; name && done < total;
	     done += count) {
		count = MIN(total - done, SYMBOLS_PER_READ);
		if (!read_at(fd, symbols, count * sizeof(*symbols),
		             table->sh_offset + done * sizeof(*symbols)))
			return false;
		for (size_t i = 0; i < count; i++) {
			if (symbols[i].st_name == name) {
				*found = symbols[i];
				return true;
			}
		}
	}
	return false;
}

static bool is_loaded_as_in_file(int fd, const Elf64_Shdr *section, const Elf64_Sym *symbol, uint64_t address)
{
	uint8_t in_file[COMPARED_BYTES], in_memory[COMPARED_BYTES];
	return read_at(fd, in_file, sizeof(in_file),
	               section->sh_offset + symbol->st_value - section->sh_addr) &&
	       memory_read(&guarded_memory, address, in_memory, sizeof(in_memory)) &&
	       !memcmp(in_file, in_memory, sizeof(in_file));
}

static bool search_file(int fd, uint64_t bias, const char *name, Elf64_Sym *found)
{
	Elf64_Ehdr header;
	Elf64_Shdr table = {0}, names, home;
	if (!read_at(fd, &header, sizeof(header), 0))
		return false;
	for (unsigned i = 0; table.sh_type != SHT_SYMTAB; i++)
		if (!read_section(fd, &header, i, &table))
			return false;
	return read_section(fd, &header, table.sh_link, &names) &&
	       search_table(fd, &table, search_names(fd, &names, name), found) &&
	       read_section(fd, &header, found->st_shndx, &home) &&
	       is_loaded_as_in_file(fd, &home, found, bias + found->st_value);
}

/* The table does not say how long it is, but the loader has found that symbol in it. */
static size_t exported_size(const struct dl_phdr_info *file, const char *name, const void *address)
{
	const Elf64_Sym *symbol = loaded_file_table(file, DT_SYMTAB);
	const char *names = loaded_file_table(file, DT_STRTAB);
	while (file->dlpi_addr + symbol->st_value != (uintptr_t)address ||
	       !text_equal(names + symbol->st_name, name))
		symbol++;
	return symbol->st_size;
}

void *find_symbol(const void *neighbour, const char *name, size_t *size)
{
	struct dl_phdr_info file;
	void *address = dlsym(RTLD_DEFAULT, name);
	if (address && size)
		*size = loaded_file_find(&file, (uintptr_t)address) ? exported_size(&file, name, address) : 0;
	if (address || !loaded_file_find(&file, (uintptr_t)neighbour))
		return address;
	/* glibc gives the program no name, and musl the one that it was started by. */
	bool is_program = (uintptr_t)file.dlpi_phdr == getauxval(AT_PHDR) || !*file.dlpi_name;
	int fd = open(is_program ? "/proc/self/exe" : file.dlpi_name, O_RDONLY | O_CLOEXEC);
	if (fd < 0)
		return NULL;
	Elf64_Sym symbol = {0};
	bool found = search_file(fd, file.dlpi_addr, name, &symbol);
	close(fd);
	if (size)
		*size = symbol.st_size;
	return found ? (void *)(file.dlpi_addr + symbol.st_value) : NULL;
}
