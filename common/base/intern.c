#include "common/base/intern.h"

#include <string.h>

enum { BLOCK_SIZE = 64 * 1024, FIRST_SLOT_COUNT = 64 };

static const void *store(struct intern_table *table, const void *bytes, size_t size)
{
	size_t needed = ALIGN_UP(size + 1, sizeof(uint64_t));
	if (needed > table->free_size) {
		table->free_size = MAX(needed, BLOCK_SIZE);
		table->free_space = xreallocarray(NULL, table->free_size, 1);
		vector_push(&table->blocks, table->free_space);
	}
	char *copy = table->free_space;
	memcpy(copy, bytes, size);
	copy[size] = '\0';
	table->free_space += needed;
	table->free_size -= needed;
	return copy;
}

static void grow(struct intern_table *table)
{
	size_t count = MAX(table->slot_count * 2, FIRST_SLOT_COUNT);
	struct intern_slot *slots = xcalloc(count, sizeof(*slots));
	uint64_t old_salt = table->salt;
	table->salt = old_salt ?: hash_salt(count);
	for (size_t i = 0; i < table->slot_count; i++) {
		if (!table->slots[i].id)
			continue;
		if (table->salt != old_salt) {
			struct intern_key key = intern_key(table, table->slots[i].id);
			table->slots[i].hash = hash_bytes(key.bytes, key.size, table->salt);
		}
		size_t at = table->slots[i].hash & (count - 1);
		while (slots[at].id)
			at = (at + 1) & (count - 1);
		slots[at] = table->slots[i];
	}
	free(table->slots);
	table->slots = slots;
	table->slot_count = count;
}

uint32_t intern(struct intern_table *table, const void *bytes, size_t size)
{
	if (table->keys.count * 2 >= table->slot_count)
		grow(table);
	uint32_t hash = hash_bytes(bytes, size, table->salt);
	size_t mask = table->slot_count - 1, at = hash & mask;
	for (; table->slots[at].id; at = (at + 1) & mask) {
		if (table->slots[at].hash != hash)
			continue;
		struct intern_key key = intern_key(table, table->slots[at].id);
		if (key.size == size && !memcmp(key.bytes, bytes, size))
			return table->slots[at].id;
	}
	vector_push(&table->keys, (struct intern_key){store(table, bytes, size), size});
	table->slots[at] = (struct intern_slot){hash, table->keys.count};
	return table->keys.count;
}

uint32_t intern_string(struct intern_table *table, const char *text)
{
	return text && *text ? intern(table, text, strlen(text)) : 0;
}

void intern_free(struct intern_table *table)
{
	vector_each (block, &table->blocks)
		free(*block);
	vector_free(&table->blocks);
	vector_free(&table->keys);
	free(table->slots);
	*table = (struct intern_table){0};
}
