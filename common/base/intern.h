/* Gives each distinct run of bytes a small integer: strings, frames and stacks all become ids this way.
 *
 * Ids count up from 1, so 0 can mean "none". The table's copy of a key is aligned for any scalar, ends in a
 * NUL and never moves. A zeroed table is empty. */
#pragma once

#include <stdint.h>

#include "common/base/hash.h"
#include "common/base/vector.h"

struct intern_key {
	const void *bytes;
	size_t size;
};

struct intern_slot {
	uint32_t hash, id;
};

struct intern_table {
	VECTOR(struct intern_key) keys;
	struct intern_slot *slots;
	size_t slot_count;
	uint64_t salt;
	VECTOR(char *) blocks;
	char *free_space;
	size_t free_size;
};

uint32_t intern(struct intern_table *table, const void *bytes, size_t size);
/* NULL and "" are id 0. */
uint32_t intern_string(struct intern_table *table, const char *text);
void intern_free(struct intern_table *table);

static inline uint32_t intern_count(const struct intern_table *table)
{
	return table->keys.count;
}

static inline struct intern_key intern_key(const struct intern_table *table, uint32_t id)
{
	return id ? table->keys.items[id - 1] : (struct intern_key){"", 0};
}

static inline const char *intern_text(const struct intern_table *table, uint32_t id)
{
	return intern_key(table, id).bytes;
}
