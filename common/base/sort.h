/* A stable radix sort by one 64-bit field. On a large table it is several times faster than qsort. */
#pragma once

#include <stddef.h>

void sort_by_key(void *items, size_t count, size_t size, size_t key_offset);

/* For an index that grows, whose items begin with two 64-bit fields and are ordered by the first, then by the
 * second. The first `sorted` items are in order already; this sorts the others in among them, and returns how
 * many items at the start stayed where they were. */
size_t sort_appended(void *items, size_t sorted, size_t count, size_t size);

#define vector_sort_appended(vector, sorted) \
	sort_appended((vector)->items, sorted, (vector)->count, sizeof(*(vector)->items))

/* Sorts only the items from index `first` on. */
#define vector_sort_tail_by(vector, first, field)                                                  \
	sort_by_key((vector)->count ? (vector)->items + (first) : NULL, (vector)->count - (first), \
	            sizeof(*(vector)->items), offsetof(typeof(*(vector)->items), field))

#define vector_sort_by(vector, field)                                           \
	sort_by_key((vector)->items, (vector)->count, sizeof(*(vector)->items), \
	            offsetof(typeof(*(vector)->items), field))
