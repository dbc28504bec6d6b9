#include "convert/read/jit/version_map.h"

#include <string.h>

#include "common/base/sort.h"

/* A run has room up to the next power of two, and then moves to the end with twice as much. */
bool version_map_add(struct version_map *map, uint64_t key, struct timed_version added)
{
	uint64_t run = int_map_get(&map->runs, key), first = run >> 32, count = (uint32_t)run;
	if (!(count & (count - 1))) {
		size_t end = map->room.count;
		map->room.count += MAX(2 * count, 1);
		vector_reserve(&map->room, map->room.count);
		memcpy(map->room.items + end, map->room.items + first, count * sizeof(added));
		first = end;
	}
	map->room.items[first + count] = added;
	if (count && map->room.items[first + count - 1].time > added.time)
		int_map_set(&map->unordered, key, true);
	int_map_set(&map->runs, key, first << 32 | (count + 1));
	return count;
}

void version_map_sort(struct version_map *map)
{
	for (size_t i = 0; i < map->unordered.capacity; i++) {
		uint64_t run = map->unordered.entries[i].value
		                       ? int_map_get(&map->runs, map->unordered.entries[i].key)
		                       : 0;
		if (run)
			sort_by_key(map->room.items + (run >> 32), (uint32_t)run,
			            sizeof(struct timed_version), offsetof(struct timed_version, time));
	}
	int_map_free(&map->unordered);
}

struct versions version_map_all(const struct version_map *map, uint64_t key)
{
	uint64_t run = int_map_get(&map->runs, key);
	return (struct versions){run ? map->room.items + (run >> 32) : NULL, (uint32_t)run};
}

const struct timed_version *version_map_find(const struct version_map *map, uint64_t key, uint64_t time)
{
	struct versions versions = version_map_all(map, key);
	size_t passed = vector_count_up_to(&versions, time, time);
	return versions.count ? &versions.items[passed - (passed > 0)] : NULL;
}

void version_map_free(struct version_map *map)
{
	vector_free(&map->room);
	int_map_free(&map->runs);
	int_map_free(&map->unordered);
}
