#include "agent/core/interposition.h"

#include <dlfcn.h>

#include "agent/core/imports.h"
#include "agent/core/loaded_file.h"
#include "common/base/text.h"

struct interposition {
	const char *name;
	void *replacement, **original;
	bool succeeded;
};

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

/* Changes the function's symbol, in each of its versions, so that later lookups give the replacement. Stops
 * the iteration at the first file that defines it, which is the one that lookups find. */
static int redefine(struct dl_phdr_info *file, size_t size, void *context)
{
	struct interposition *job = context;
	const struct gnu_hash_table *table = loaded_file_table(file, DT_GNU_HASH);
	const Elf64_Sym *symbols = loaded_file_table(file, DT_SYMTAB);
	const char *names = loaded_file_table(file, DT_STRTAB);
	if (!table || !table->bucket_count)
		return false;
	const uint32_t *buckets = (const uint32_t *)(table->bloom + table->bloom_count);
	const uint32_t *chain = buckets + table->bucket_count;
	bool is_defined = false;
	/* The lowest bit of a chain's entry marks its end. */
	for (uint32_t i = buckets[gnu_hash(job->name) % table->bucket_count]; i;
	     i = chain[i - table->first_symbol] & 1 ? 0 : i + 1) {
		const Elf64_Sym *symbol = &symbols[i];
		void *function = (void *)(file->dlpi_addr + symbol->st_value);
		if (symbol->st_shndx == SHN_UNDEF || ELF64_ST_TYPE(symbol->st_info) != STT_FUNC ||
		    !text_equal(names + symbol->st_name, job->name) ||
		    (is_defined && function != *job->original))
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
