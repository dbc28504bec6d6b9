/* An ELF file, opened through libelf. Addresses here are the file's own, before any load bias. */
#pragma once

#include <gelf.h>

#include "common/base/vector.h"
#include "convert/io/file.h"
#include "convert/read/build_id.h"

struct elf_segment {
	uint64_t offset, size, address, memory_size;
	uint32_t flags;
};

struct elf_file {
	struct file file;
	Elf *elf;
	struct build_id build_id;
	VECTOR(struct elf_segment) segments;
};

/* NULL if the file is missing or is no ELF file. */
struct elf_file *elf_file_open(const char *path);
struct elf_file *elf_file_open_fd(int fd);
struct elf_file *elf_file_open_bytes(const void *bytes, size_t size);
/* The vDSO is in no file, but the kernel gives every process the same one. */
struct elf_file *elf_file_open_vdso(void);
void elf_file_close(struct elf_file *file);
/* As file_spare_descriptor. Safe on NULL. */
void elf_file_spare_descriptor(struct elf_file *file);
/* The address at which a byte of the file is loaded. */
bool elf_file_address(const struct elf_file *file, uint64_t offset, uint64_t *address);
/* Reads what is loaded at an address. */
bool elf_file_read(const struct elf_file *file, uint64_t address, void *target, size_t size);
/* The ELF number of its architecture. */
unsigned elf_file_machine(const struct elf_file *file);
/* NULL if there is no such section, or if its contents were stripped. `header` may be NULL. */
Elf_Scn *elf_file_section(const struct elf_file *file, const char *name, GElf_Shdr *header);
/* The address of a symbol that the file defines, exported or not; or 0. A linear search. `size` may be
 * NULL. */
uint64_t elf_file_find_symbol(const struct elf_file *file, const char *name, uint64_t *size);
uint64_t elf_file_find_export(const struct elf_file *file, const char *name);
/* Visits the symbols that a table defines, until `visit` returns false. The names live as long as the
 * file. */
void elf_file_each_symbol(const struct elf_file *file, const char *table,
                          bool (*visit)(void *context, const char *name, const GElf_Sym *symbol),
                          void *context);
/* The build ID in the first page of a file, which is all that a core has of it. */
struct build_id elf_head_build_id(void *bytes, size_t size);
