/* The GNU build ID, by which a file is known to be the one that ran. */
#pragma once

#include <stdbool.h>
#include <stddef.h>
#include <stdint.h>

enum { BUILD_ID_MOST_BYTES = 20 };

struct build_id {
	uint8_t size; /* 0 if unknown */
	uint8_t bytes[BUILD_ID_MOST_BYTES];
};

/* Old perf pads a shorter ID with zeros. */
static inline bool build_id_equal(const struct build_id *a, const struct build_id *b)
{
	for (size_t i = 0; i < sizeof(a->bytes); i++)
		if ((i < a->size ? a->bytes[i] : 0) != (i < b->size ? b->bytes[i] : 0))
			return false;
	return true;
}
