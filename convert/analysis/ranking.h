/* The items of an array in the order of one of their counts. */
#pragma once

#include <stddef.h>

#include "common/base/vector.h"

struct ranking {
	const void **items;
	size_t count, capacity;
};

/* The items whose 64-bit field is not 0, the largest first. Free it as a vector. */
struct ranking rank_items(const void *items, size_t count, size_t size, size_t field_offset);
#define vector_rank_by(vector, field)                                          \
	rank_items((vector)->items, (vector)->count, sizeof(*(vector)->items), \
	           offsetof(typeof(*(vector)->items), field))
#define AUTO_RANKING CLEANUP(free_indirect) struct ranking
