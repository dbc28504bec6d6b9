/* Diverts one loaded file's calls of a libc function, through its table of imported addresses. */
#pragma once

#include <link.h>
#include <stdbool.h>

/* False if the file does not import that name, or its table cannot be written. */
bool import_divert(const struct dl_phdr_info *file, const char *name, void *replacement);
/* The same for the imports that the loader has bound to `function` so far, whatever their names. */
void import_rebind(const struct dl_phdr_info *file, const void *function, void *replacement);
