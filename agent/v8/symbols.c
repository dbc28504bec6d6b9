#include "agent/v8/symbols.h"

#include <dlfcn.h>
#include <fcntl.h>
#include <link.h>
#include <stdbool.h>
#include <string.h>
#include <unistd.h>

enum { SYMBOLS_PER_READ = 512, LONGEST_NAME = 128, LEAST_SIZE = 256 };

static bool read_at(int fd, void *target, size_t size, uint64_t offset)
{
	return pread(fd, target, size, (off_t)offset) == (ssize_t)size;
}

static bool read_section(int fd, const ElfW(Ehdr) * header, unsigned index, ElfW(Shdr) * section)
{
	return index < header->e_shnum &&
	       read_at(fd, section, sizeof(*section), header->e_shoff + index * sizeof(*section));
}

/* Names are read only for the few symbols that are tables of a likely size. */
static bool search_table(int fd, const ElfW(Shdr) * table, const ElfW(Shdr) * names, const char *name,
                         size_t most_size, ElfW(Sym) * found)
{
	ElfW(Sym) symbols[SYMBOLS_PER_READ];
	char text[LONGEST_NAME];
	for (size_t done = 0, total = table->sh_size / sizeof(*symbols), count; done < total; done += count) {
		count = total - done < SYMBOLS_PER_READ ? total - done : SYMBOLS_PER_READ;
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

static bool search_file(int fd, const char *name, size_t most_size, ElfW(Sym) * found)
{
	ElfW(Ehdr) header;
	ElfW(Shdr) table, names;
	if (strlen(name) >= LONGEST_NAME || !read_at(fd, &header, sizeof(header), 0))
		return false;
	for (unsigned i = 0; read_section(fd, &header, i, &table); i++)
		if (table.sh_type == SHT_SYMTAB && read_section(fd, &header, table.sh_link, &names))
			return search_table(fd, &table, &names, name, most_size, found);
	return false;
}

const void *find_data_symbol(const void *neighbour, const char *name, size_t *size)
{
	Dl_info info;
	const ElfW(Sym) *exported = NULL;
	const void *address = dlsym(RTLD_DEFAULT, name);
	if (address && dladdr1(address, &info, (void **)&exported, RTLD_DL_SYMENT) && exported) {
		*size = exported->st_size;
		return address;
	}
	const struct link_map *object;
	if (!dladdr1(neighbour, &info, (void **)&object, RTLD_DL_LINKMAP))
		return NULL;
	int fd = open(*object->l_name ? object->l_name : "/proc/self/exe", O_RDONLY | O_CLOEXEC);
	if (fd < 0)
		return NULL;
	ElfW(Sym) symbol = {0};
	bool found = search_file(fd, name, *size, &symbol);
	close(fd);
	*size = symbol.st_size;
	return found ? (const void *)(object->l_addr + symbol.st_value) : NULL;
}
