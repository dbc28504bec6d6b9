#include "common/base/int_map.h"

#include "common/base/alloc.h"

enum { FIRST_CAPACITY = 16 };

static void grow(struct int_map *map)
{
	struct int_map old = *map;
	map->capacity = MAX(old.capacity * 2, FIRST_CAPACITY);
	map->salt = map->salt ?: hash_salt(map->capacity);
	map->entries = xcalloc(map->capacity, sizeof(*map->entries));
	for (size_t i = 0; i < old.capacity; i++)
		if (old.entries[i].value)
			map->entries[int_map_probe(map, old.entries[i].key)] = old.entries[i];
	free(old.entries);
}

/* Pulls back the entries that probed past the hole, so that no tombstone is needed. */
static void close_hole(struct int_map *map, size_t hole)
{
	size_t mask = map->capacity - 1;
	for (size_t at = (hole + 1) & mask; map->entries[at].value; at = (at + 1) & mask) {
		if (((at - int_map_home(map, map->entries[at].key)) & mask) < ((at - hole) & mask))
			continue;
		map->entries[hole] = map->entries[at];
		hole = at;
	}
	map->entries[hole].value = 0;
}

void int_map_set(struct int_map *map, uint64_t key, uint64_t value)
{
	if (map->count * 2 >= map->capacity)
		grow(map);
	size_t at = int_map_probe(map, key);
	if (value) {
		map->count += !map->entries[at].value;
		map->entries[at] = (struct int_map_entry){key, value};
	} else if (map->entries[at].value) {
		map->count--;
		close_hole(map, at);
	}
}

void int_map_free(struct int_map *map)
{
	free(map->entries);
	*map = (struct int_map){0};
}

void int_map_free_pointers(struct int_map *map, void (*release)(void *))
{
	for (size_t i = 0; i < map->capacity; i++)
		if (map->entries[i].value)
			release((void *)(uintptr_t)map->entries[i].value);
	int_map_free(map);
}
