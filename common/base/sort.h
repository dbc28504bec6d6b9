/* A stable radix sort by one 64-bit field. On a large table it is several times faster than qsort. */
#pragma once

#include <stddef.h>

void sort_by_key(void *items, size_t count, size_t size, size_t key_offset);

#define vector_sort_by(vector, field)                                           \
	sort_by_key((vector)->items, (vector)->count, sizeof(*(vector)->items), \
	            offsetof(typeof(*(vector)->items), field))
