#include "agent/v8/symbols.h"

#include <dlfcn.h>
#include <fcntl.h>
#include <stdbool.h>
#include <string.h>
#include <sys/auxv.h>
#include <unistd.h>

#include "agent/core/loaded_file.h"
#include "common/base/alloc.h"
#include "common/base/text.h"

enum { SYMBOLS_PER_READ = 512, LONGEST_NAME = 128, LEAST_SIZE = 256 };

static bool read_at(int fd, void *target, size_t size, uint64_t offset)
{
	return pread(fd, target, size, (off_t)offset) == (ssize_t)size;
}

static bool read_section(int fd, const Elf64_Ehdr *header, unsigned index, Elf64_Shdr *section)
{
	return index < header->e_shnum &&
	       read_at(fd, section, sizeof(*section), header->e_shoff + index * sizeof(*section));
}

/* Names are read only for the few symbols that are tables of a likely size. */
static bool search_table(int fd, const Elf64_Shdr *table, const Elf64_Shdr *names, const char *name,
                         size_t most_size, Elf64_Sym *found)
{
	Elf64_Sym symbols[SYMBOLS_PER_READ];
	char text[LONGEST_NAME];
	for (size_t done = 0, total = table->sh_size / sizeof(*symbols), count; done < total; done += count) {
		count = MIN(total - done, SYMBOLS_PER_READ);
		if (!read_at(fd, symbols, count * sizeof(*symbols),
		             table->sh_offset + done * sizeof(*symbols)))
			return false;
		for (size_t i = 0; i < count; i++) {
			*found = symbols[i];
			if (ELF64_ST_TYPE(found->st_info) == STT_OBJECT && found->st_size >= LEAST_SIZE &&
			    found->st_size <= most_size &&
			    read_at(fd, text, strlen(name) + 1, names->sh_offset + found->st_name) &&
			    !memcmp(text, name, strlen(name) + 1))
				return true;
		}
	}
	return false;
}

static bool search_file(int fd, const char *name, size_t most_size, Elf64_Sym *found)
{
	Elf64_Ehdr header;
	Elf64_Shdr table, names;
	if (strlen(name) >= LONGEST_NAME || !read_at(fd, &header, sizeof(header), 0))
		return false;
	for (unsigned i = 0; read_section(fd, &header, i, &table); i++)
		if (table.sh_type == SHT_SYMTAB && read_section(fd, &header, table.sh_link, &names))
			return search_table(fd, &table, &names, name, most_size, found);
	return false;
}

/* The table does not say how long it is, but the loader has found that symbol in it. */
static size_t exported_size(const struct dl_phdr_info *file, const char *name)
{
	const Elf64_Sym *symbol = loaded_file_table(file, DT_SYMTAB);
	const char *names = loaded_file_table(file, DT_STRTAB);
	while (!text_equal(names + symbol->st_name, name))
		symbol++;
	return symbol->st_size;
}

const void *find_data_symbol(const void *neighbour, const char *name, size_t *size)
{
	struct dl_phdr_info file;
	const void *address = dlsym(RTLD_DEFAULT, name);
	if (address && loaded_file_find(&file, (uintptr_t)address)) {
		*size = exported_size(&file, name);
		return address;
	}
	if (!loaded_file_find(&file, (uintptr_t)neighbour))
		return NULL;
	/* glibc gives the program no name, and musl the one that it was started by. */
	bool is_program = (uintptr_t)file.dlpi_phdr == getauxval(AT_PHDR) || !*file.dlpi_name;
	int fd = open(is_program ? "/proc/self/exe" : file.dlpi_name, O_RDONLY | O_CLOEXEC);
	if (fd < 0)
		return NULL;
	Elf64_Sym symbol = {0};
	bool found = search_file(fd, name, *size, &symbol);
	close(fd);
	*size = symbol.st_size;
	return found ? (const void *)(file.dlpi_addr + symbol.st_value) : NULL;
}
