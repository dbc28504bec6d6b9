/* A hash table from 64-bit keys to non-zero 64-bit values, which may be pointers. A zeroed map is empty. */
#pragma once

#include <stddef.h>
#include <stdint.h>

#include "common/base/hash.h"

struct int_map_entry {
	uint64_t key, value;
};

struct int_map {
	struct int_map_entry *entries;
	size_t count, capacity;
	uint64_t salt;
};

/* Visits the values, as pointers to `type`. The body must not change the map, nor use `break`. */
#define int_map_each(type, item, map)                      \
	for (size_t at_ = 0; at_ < (map)->capacity; at_++) \
		for (typeof(type) *item = (void *)(uintptr_t)(map)->entries[at_].value; item; item = NULL)

/* Storing 0 removes the key. */
void int_map_set(struct int_map *map, uint64_t key, uint64_t value);
void int_map_free(struct int_map *map);
/* Also passes each value, as a pointer, to `release`. */
void int_map_free_pointers(struct int_map *map, void (*release)(void *));

static inline size_t int_map_home(const struct int_map *map, uint64_t key)
{
	return hash_word(key ^ map->salt) & (map->capacity - 1);
}

static inline size_t int_map_probe(const struct int_map *map, uint64_t key)
{
	size_t at = int_map_home(map, key);
	while (map->entries[at].value && map->entries[at].key != key)
		at = (at + 1) & (map->capacity - 1);
	return at;
}

/* 0 if the key is absent. */
static inline uint64_t int_map_get(const struct int_map *map, uint64_t key)
{
	return map->count ? map->entries[int_map_probe(map, key)].value : 0;
}

static inline void *int_map_get_pointer(const struct int_map *map, uint64_t key)
{
	return (void *)(uintptr_t)int_map_get(map, key);
}

static inline void int_map_set_pointer(struct int_map *map, uint64_t key, const void *value)
{
	int_map_set(map, key, (uintptr_t)value);
}
