#include "common/base/range_map.h"

#include <stdbool.h>
#include <string.h>

enum { BLOCK_RANGES = 128 };

/* Never empty while a map holds it. */
struct range_block {
	uint32_t users, count;
	struct range items[BLOCK_RANGES];
};

struct position {
	size_t block, item;
};

static struct range_block *block_new(void)
{
	struct range_block *block = xreallocarray(NULL, 1, sizeof(*block));
	block->users = 1;
	block->count = 0;
	return block;
}

static void block_release(struct range_block *block)
{
	if (!--block->users)
		free(block);
}

static struct range_block *writable_block(struct range_map *map, size_t index)
{
	struct range_block *block = map->blocks.items[index].block;
	if (block->users == 1)
		return block;
	struct range_block *copy = xmemdup(block, sizeof(*block));
	copy->users = 1;
	block->users--;
	map->blocks.items[index].block = copy;
	return copy;
}

/* Where the first range that ends above `address` is, or would go. `item` may be the block's count. */
static struct position seek(const struct range_map *map, uint64_t address)
{
	size_t last = map->blocks.count - 1;
	const struct range_block *block = map->blocks.items[last].block;
	if (block->items[block->count - 1].end <= address)
		return (struct position){last, block->count};
	size_t below = vector_count_up_to(&map->blocks, start, address), index = below ? below - 1 : 0;
	block = map->blocks.items[index].block;
	return (struct position){index, vector_count_up_to(block, end, address)};
}

static const struct range *seek_overlap(const struct range_map *map, uint64_t start, uint64_t end,
                                        struct position *at)
{
	if (!map->blocks.count || start >= end)
		return NULL;
	*at = seek(map, start);
	if (at->item == map->blocks.items[at->block].block->count)
		*at = (struct position){at->block + 1, 0};
	if (at->block == map->blocks.count)
		return NULL;
	const struct range *range = &map->blocks.items[at->block].block->items[at->item];
	return range->start < end ? range : NULL;
}

const struct range *range_map_overlap(const struct range_map *map, uint64_t start, uint64_t end)
{
	struct position at;
	return seek_overlap(map, start, end, &at);
}

const struct range *range_map_find(const struct range_map *map, uint64_t address)
{
	return range_map_overlap(map, address, address + 1);
}

static void remove_at(struct range_map *map, struct position at)
{
	struct range_block *block = writable_block(map, at.block);
	struct range_block_ref *ref = &map->blocks.items[at.block];
	map->removals++;
	block->count--;
	memmove(&block->items[at.item], &block->items[at.item + 1],
	        (block->count - at.item) * sizeof(struct range));
	if (block->count) {
		ref->start = block->items[0].start;
		return;
	}
	block_release(block);
	map->blocks.count--;
	memmove(ref, ref + 1, (map->blocks.count - at.block) * sizeof(*ref));
}

static void add_block(struct range_map *map, size_t index, uint64_t start, struct range_block *block)
{
	vector_reserve(&map->blocks, map->blocks.count + 1);
	struct range_block_ref *ref = &map->blocks.items[index];
	memmove(ref + 1, ref, (map->blocks.count++ - index) * sizeof(*ref));
	*ref = (struct range_block_ref){start, block};
}

/* Makes room at `at` in a full block. Appending starts a fresh block, so rising addresses pack tightly. */
static struct position split(struct range_map *map, struct position at, uint64_t new_start)
{
	struct range_block *lower = writable_block(map, at.block), *upper = block_new();
	bool appending = at.item == BLOCK_RANGES && at.block + 1 == map->blocks.count;
	lower->count = appending ? BLOCK_RANGES : BLOCK_RANGES / 2;
	upper->count = BLOCK_RANGES - lower->count;
	memcpy(upper->items, lower->items + lower->count, upper->count * sizeof(struct range));
	add_block(map, at.block + 1, appending ? new_start : upper->items[0].start, upper);
	return at.item < lower->count ? at : (struct position){at.block + 1, at.item - lower->count};
}

static void insert(struct range_map *map, struct range range)
{
	struct position at = {0, 0};
	if (range.start >= range.end)
		return;
	if (map->blocks.count)
		at = seek(map, range.start);
	else
		add_block(map, 0, range.start, block_new());
	if (map->blocks.items[at.block].block->count == BLOCK_RANGES)
		at = split(map, at, range.start);
	struct range_block *block = writable_block(map, at.block);
	memmove(&block->items[at.item + 1], &block->items[at.item],
	        (block->count++ - at.item) * sizeof(range));
	block->items[at.item] = range;
	map->blocks.items[at.block].start = block->items[0].start;
}

void range_map_evict(struct range_map *map, uint64_t start, uint64_t end)
{
	struct position at;
	while (seek_overlap(map, start, end, &at))
		remove_at(map, at);
}

void range_map_replace(struct range_map *map, struct range range)
{
	range_map_evict(map, range.start, range.end);
	insert(map, range);
}

void range_map_overlay(struct range_map *map, struct range range)
{
	struct position at;
	for (const struct range *found; (found = seek_overlap(map, range.start, range.end, &at));) {
		struct range old = *found;
		remove_at(map, at);
		insert(map, (struct range){old.start, range.start, old.owner});
		insert(map, (struct range){range.end, old.end, old.owner});
	}
	insert(map, range);
}

void range_map_copy(struct range_map *copy, const struct range_map *map)
{
	vector_each (ref, &map->blocks) {
		ref->block->users++;
		vector_push(&copy->blocks, *ref);
	}
}

void range_map_free(struct range_map *map)
{
	vector_each (ref, &map->blocks)
		block_release(ref->block);
	vector_free(&map->blocks);
}
