/* A growable array of any type. A zeroed vector is empty; growing one invalidates pointers into it. */
#pragma once

#include "common/base/alloc.h"

#define VECTOR(type)                    \
	struct {                        \
		type *items;            \
		size_t count, capacity; \
	}

#define vector_reserve(vector, wanted)                                                                  \
	((wanted) > (vector)->capacity                                                                  \
	         ? (void)((vector)->items = vector_grow((vector)->items, &(vector)->capacity, (wanted), \
	                                                sizeof(typeof(*(vector)->items))))              \
	         : (void)0)

/* Takes the item as `...`, so that it may be a compound literal. */
#define vector_push(vector, ...)                                  \
	({                                                        \
		typeof(*(vector)->items) pushed_ = (__VA_ARGS__); \
		vector_reserve(vector, (vector)->count + 1);      \
		(vector)->items[(vector)->count++] = pushed_;     \
	})

/* The address of item `index`, after adding zeroed items up to it. For tables indexed by an id. */
#define vector_slot(vector, index)                                          \
	({                                                                  \
		while ((vector)->count <= (index))                          \
			vector_push(vector, (typeof(*(vector)->items)){0}); \
		&(vector)->items[index];                                    \
	})

#define vector_last(vector) (&(vector)->items[(vector)->count - 1])
#define vector_free(vector) \
	(free((vector)->items), (vector)->items = NULL, (vector)->count = (vector)->capacity = 0)
#define vector_each(item, vector) \
	for (__auto_type item = (vector)->items; item && item < (vector)->items + (vector)->count; item++)

#define vector_sort(vector, compare)                                                                  \
	((vector)->count                                                                              \
	         ? qsort((vector)->items, (vector)->count, sizeof(typeof(*(vector)->items)), compare) \
	         : (void)0)

/* For items sorted by `field`: how many items have a field of at most `key`. */
#define vector_count_up_to(vector, field, key) array_count_up_to((vector)->items, (vector)->count, field, key)
#define array_count_up_to(array, length, field, key)                \
	({                                                          \
		size_t low_ = 0, high_ = (length);                  \
		while (low_ < high_) {                              \
			size_t middle_ = low_ + (high_ - low_) / 2; \
			if ((array)[middle_].field <= (key))        \
				low_ = middle_ + 1;                 \
			else                                        \
				high_ = middle_;                    \
		}                                                   \
		low_;                                               \
	})

#define COMPARE(a, b) (((a) > (b)) - ((a) < (b)))

static inline void *vector_grow(void *items, size_t *capacity, size_t wanted, size_t item_size)
{
	*capacity = MAX(wanted, *capacity * 2 + 4);
	return xreallocarray(items, *capacity, item_size);
}
