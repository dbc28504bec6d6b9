/* Finds code and constant data that V8 may not export, in the symbol table of the file that it was loaded
 * from. */
#pragma once

#include <stddef.h>

/* `neighbour` is any address in the same file. `size` may be NULL. Gives NULL if the symbol is not there, as
 * in a stripped file, or if the file has been replaced since it was loaded. */
void *find_symbol(const void *neighbour, const char *name, size_t *size);
