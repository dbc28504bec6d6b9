/* Finds functions in the loader's own tables, since dlsym is itself an import that old and new glibcs keep in
 * different libraries. */
#include <dlfcn.h>
#include <string.h>

#include "agent/core/loaded_file.h"
#include "agent/preload/preload.h"

enum { HIDDEN_VERSION = 0x8000 };

struct gnu_hash_table {
	uint32_t bucket_count, first_symbol, filter_size, filter_shift;
	uint64_t filter[];
};

static uint32_t gnu_hash(const char *name)
{
	uint32_t hash = 5381;
	while (*name)
		hash = hash * 33 + (unsigned char)*name++;
	return hash;
}

Elf64_Sym *exported_function(const struct dl_phdr_info *file, const char *name)
{
	const struct gnu_hash_table *table = loaded_file_table(file, DT_GNU_HASH);
	if (!table || !table->bucket_count)
		return NULL;
	const uint32_t *buckets = (const uint32_t *)(table->filter + table->filter_size),
		       *hashes = buckets + table->bucket_count;
	uint32_t hash = gnu_hash(name);
	/* The low bit of a symbol's hash marks the last in its bucket. */
	for (uint32_t i = buckets[hash % table->bucket_count]; i && i >= table->first_symbol; i++) {
		uint32_t candidate = hashes[i - table->first_symbol];
		if ((candidate | 1) == (hash | 1)) {
			Elf64_Sym *symbol = (Elf64_Sym *)loaded_file_table(file, DT_SYMTAB) + i;
			const char *names = loaded_file_table(file, DT_STRTAB);
			const Elf64_Half *versions = loaded_file_table(file, DT_VERSYM);
			if (symbol->st_shndx && ELF64_ST_TYPE(symbol->st_info) == STT_FUNC &&
			    !(versions && (versions[i] & HIDDEN_VERSION)) &&
			    !strcmp(names + symbol->st_name, name))
				return symbol;
		}
		if (candidate & 1)
			break;
	}
	return NULL;
}

struct search {
	const char *name;
	bool is_past_us;
	void *found;
};

static int search_file(struct dl_phdr_info *file, size_t size, void *context)
{
	struct search *search = context;
	const Elf64_Phdr *dynamic = loaded_file_segment(file, PT_DYNAMIC);
	const Elf64_Sym *symbol = search->is_past_us ? exported_function(file, search->name) : NULL;
	search->is_past_us |= dynamic && file->dlpi_addr + dynamic->p_vaddr == (uintptr_t)_DYNAMIC;
	if (symbol)
		search->found = (void *)(file->dlpi_addr + symbol->st_value);
	return symbol != NULL;
}

void *next_function(const char *name)
{
	struct search search = {name};
	dl_iterate_phdr(search_file, &search);
	return search.found;
}

static const char *take_loader_error(void)
{
	char *(*take)(void) = next_function("dlerror");
	return take ? take() : "this program has no dlopen";
}

void *open_library(const char *path, const char **failure)
{
	void *(*load)(const char *, int) = next_function("dlopen");
	void *library = load ? load(path, RTLD_NOW) : NULL;
	const char *message = library ? NULL : take_loader_error();
	if (failure)
		*failure = message;
	return library;
}

void *find_symbol(void *library, const char *name)
{
	void *(*look_up)(void *, const char *) = next_function("dlsym");
	void *symbol = look_up ? look_up(library, name) : NULL;
	if (!symbol)
		take_loader_error();
	return symbol;
}
