/* A program or library as the dynamic loader has mapped it, with glibc or musl. It must stay loaded. */
#pragma once

#include <link.h>
#include <stdbool.h>
#include <stdint.h>

/* The file that has an address. False if none does. */
bool loaded_file_find(struct dl_phdr_info *file, uint64_t address);
/* The first segment of a type, or NULL. */
const Elf64_Phdr *loaded_file_segment(const struct dl_phdr_info *file, uint32_t type);
/* An entry of the dynamic section, or 0. */
uint64_t loaded_file_value(const struct dl_phdr_info *file, int64_t tag);
/* What such an entry points at, or NULL. */
const void *loaded_file_table(const struct dl_phdr_info *file, int64_t tag);
/* Changes an aligned word of the file's memory at once, also one that is read-only. False if that is denied.
 */
bool loaded_file_write(const struct dl_phdr_info *file, const void *word, uint64_t value);
/* Lists the file's symbols for a function that it exports, one for each version: `previous` is NULL at first,
 * and so is the result after the last. */
const Elf64_Sym *loaded_file_export(const struct dl_phdr_info *file, const char *name,
                                    const Elf64_Sym *previous);
