/* Names the entries of a procedure linkage table, which have no symbols of their own. */
#pragma once

#include "convert/read/elf_file.h"

/* The function that the entry at `address` leads to, or NULL. Valid while the file is open. */
const char *plt_target(const struct elf_file *file, uint64_t address);
