/* The library or program that a VM is in, as it lies in a snapshot. */
#pragma once

#include "convert/space/vm/snapshot_memory.h"

struct vm_file {
	struct module *module;
	const struct elf_file *elf;
	uint64_t start;                /* of its first mapping */
	uint64_t bias;                 /* from the file's addresses to the process's */
	uint64_t data_start, data_end; /* what it can write to */
};

/* The mapped file that exports `symbol`. Only programs and the libraries whose name matches are opened. */
bool vm_file_find(struct vm_file *file, struct snapshot_memory *memory, const char *library_pattern,
                  const char *symbol);
/* Where one of its symbols is in the process, or 0. */
uint64_t vm_file_symbol(const struct vm_file *file, const char *name);
/* The same, as a callback. */
uint64_t vm_file_lookup(void *file, const char *name);
