#include "convert/analysis/ranking.h"

#include <stdint.h>

#include "common/base/sort.h"

struct ranked {
	uint64_t key;
	const void *item;
};

struct ranking rank_items(const void *items, size_t count, size_t size, size_t field_offset)
{
	VECTOR(struct ranked) sorted = {0};
	struct ranking ranking = {0};
	for (size_t i = 0; i < count; i++) {
		const char *item = (const char *)items + i * size;
		const uint64_t *field = (const void *)(item + field_offset);
		if (*field)
			vector_push(&sorted, (struct ranked){~*field, item});
	}
	vector_sort_by(&sorted, key);
	vector_each (ranked, &sorted)
		vector_push(&ranking, ranked->item);
	vector_free(&sorted);
	return ranking;
}
