/* Finds data that V8 does not export, in the symbol table of the file that it was loaded from. */
#pragma once

#include <stddef.h>

/* `neighbour` is any address in the same file. `size` is the most that the table may have, and becomes its
 * size. NULL if the symbol is not there, as in a stripped file. */
const void *find_data_symbol(const void *neighbour, const char *name, size_t *size);
