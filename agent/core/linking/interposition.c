#include "agent/core/linking/interposition.h"

#include <dlfcn.h>
#include <stddef.h>

#include "agent/core/linking/imports.h"
#include "agent/core/linking/loaded_file.h"

struct interposition {
	const char *name;
	void *replacement, **original;
	bool succeeded;
};

/* Changes the function's symbol, in each of its versions, so that later lookups give the replacement. Stops
 * the iteration at the first file that defines it, which is the one that lookups find. */
static int redefine(struct dl_phdr_info *file, size_t size, void *context)
{
	struct interposition *job = context;
	bool is_defined = false;
	for (const Elf64_Sym *symbol = NULL; (symbol = loaded_file_export(file, job->name, symbol));) {
		void *function = (void *)(file->dlpi_addr + symbol->st_value);
		if (is_defined && function != *job->original)
			continue;
		is_defined = true;
		*job->original = function;
		job->succeeded = loaded_file_write(file, &symbol->st_value,
		                                   (uintptr_t)job->replacement - file->dlpi_addr);
	}
	return is_defined;
}

static int rebind(struct dl_phdr_info *file, size_t size, void *context)
{
	const struct interposition *job = context;
	import_rebind(file, *job->original, job->replacement);
	return false;
}

bool interpose(const char *name, void *replacement, void **original)
{
	struct interposition job = {name, replacement, original};
	dl_iterate_phdr(redefine, &job);
	/* This waits for a library that another thread is still relocating. Later ones get the new symbol. */
	void *program = job.succeeded ? dlopen(NULL, RTLD_LAZY) : NULL;
	if (!program)
		return false;
	dlclose(program);
	dl_iterate_phdr(rebind, &job);
	return true;
}
