/* Finds functions in the loader's own tables, since dlsym is itself an import that old and new glibcs keep in
 * different libraries. */
#include <dlfcn.h>
#include <stddef.h>

#include "agent/core/linking/loaded_file.h"
#include "agent/preload/preload.h"

enum { HIDDEN_VERSION = 0x8000 };

/* Of a function's versions, the one that a new program would be linked with. */
static const Elf64_Sym *default_version(const struct dl_phdr_info *file, const char *name)
{
	const Elf64_Sym *symbol = NULL;
	while ((symbol = loaded_file_export(file, name, symbol))) {
		const Elf64_Sym *symbols = loaded_file_table(file, DT_SYMTAB);
		const Elf64_Half *versions = loaded_file_table(file, DT_VERSYM);
		if (!versions || !(versions[symbol - symbols] & HIDDEN_VERSION))
			break;
	}
	return symbol;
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
	const Elf64_Sym *symbol = search->is_past_us ? default_version(file, search->name) : NULL;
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
