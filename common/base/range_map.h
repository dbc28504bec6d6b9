/* Address ranges that do not overlap, each with an owner. A zeroed map is empty.
 *
 * The ranges lie in sorted blocks, which copies share until one of them writes, so a fork costs little.
 * Owners are borrowed. A pointer to a range is valid until the map next changes. */
#pragma once

#include <stdint.h>

#include "common/base/vector.h"

struct range {
	uint64_t start, end;
	void *owner;
};

struct range_block_ref {
	uint64_t start;
	struct range_block *block;
};

struct range_map {
	VECTOR(struct range_block_ref) blocks;
	size_t removals; /* so far. While it stays the same, every range that was found is still there */
};

/* The end of `size` bytes at `start`, held at the top of the address space. */
static inline uint64_t range_end(uint64_t start, uint64_t size)
{
	return start + size < start ? UINT64_MAX : start + size;
}

/* Visits the ranges in order. The body must not change the map. */
#define range_map_each(item, map)                                                    \
	for (const struct range *item = range_map_overlap(map, 0, UINT64_MAX); item; \
	     item = range_map_overlap(map, item->end, UINT64_MAX))

const struct range *range_map_find(const struct range_map *map, uint64_t address);
/* The lowest range that overlaps [start, end). */
const struct range *range_map_overlap(const struct range_map *map, uint64_t start, uint64_t end);
/* Removes every range that overlaps [start, end), whole. */
void range_map_evict(struct range_map *map, uint64_t start, uint64_t end);
/* Adds a range as a JIT does: whatever it touches is gone, whole. An empty range changes nothing. */
void range_map_replace(struct range_map *map, struct range range);
/* Adds a range as mmap does: the uncovered parts of older ranges stay. */
void range_map_overlay(struct range_map *map, struct range range);
/* `copy` must be empty. */
void range_map_copy(struct range_map *copy, const struct range_map *map);
void range_map_free(struct range_map *map);
