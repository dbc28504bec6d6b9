/* A copy of the running kernel's own symbols, which do not change until the next boot. The kernel takes a
 * twentieth of a second to print them, and that is a large part of a short conversion. */
#pragma once

#include "convert/io/file.h"

/* False if there is no copy from this boot. */
bool kallsyms_cache_open(struct file *table);
/* Takes the lines that come before the modules', each ending in a NUL. A failure is of no consequence. */
void kallsyms_cache_store(const char *lines, size_t size);
