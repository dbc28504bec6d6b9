/* From a key to the numbers of the records that it has stood for, in time order. Adding costs the same
 * however large the map is, since a growing journal is indexed several times a second. A zeroed map is empty.
 */
#pragma once

#include <stdbool.h>

#include "common/base/int_map.h"
#include "common/base/vector.h"

struct timed_version {
	uint64_t time;
	uint32_t version;
};

struct versions {
	const struct timed_version *items;
	size_t count;
};

struct version_map {
	VECTOR(struct timed_version) room;
	struct int_map runs; /* a key's first place in `room` in the upper half, and its count in the lower */
	struct int_map unordered; /* the keys whose versions are yet to be sorted */
};

/* Returns whether the key had a version already. */
bool version_map_add(struct version_map *map, uint64_t key, struct timed_version added);
/* After adding, and before a lookup by time. */
void version_map_sort(struct version_map *map);
/* All of a key's versions. They are valid until the next addition. */
struct versions version_map_all(const struct version_map *map, uint64_t key);
/* The version in force at a time, and before the first, that one. NULL if the key has none. */
const struct timed_version *version_map_find(const struct version_map *map, uint64_t key, uint64_t time);
void version_map_free(struct version_map *map);
