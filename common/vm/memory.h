/* Another program's memory, as a callback: a stack copy, a core, or an agent's own process.
 * Everything in common/vm reads through it and does no I/O of its own. */
#pragma once

#include <stdbool.h>
#include <stddef.h>
#include <stdint.h>

struct memory {
	/* All of the bytes, or false. */
	bool (*read)(void *context, uint64_t address, void *target, size_t size);
	void *context;
};

static inline bool memory_read(const struct memory *memory, uint64_t address, void *target, size_t size)
{
	return memory->read(memory->context, address, target, size);
}

static inline bool memory_read_word(const struct memory *memory, uint64_t address, uint64_t *value)
{
	return memory_read(memory, address, value, sizeof(*value));
}

/* 0 where the word cannot be read, which suits pointer chasing. */
static inline uint64_t memory_word(const struct memory *memory, uint64_t address)
{
	uint64_t value;
	return memory_read_word(memory, address, &value) ? value : 0;
}

/* Reads a C string, cut to fit. False, with an empty text, if it is unreadable. */
static inline bool memory_read_string(const struct memory *memory, uint64_t address, char *text, size_t size)
{
	for (size_t i = 0; i + 1 < size; i++) {
		if (!address || !memory_read(memory, address + i, &text[i], 1)) {
			text[0] = '\0';
			return false;
		}
		if (!text[i])
			return true;
	}
	text[size - 1] = '\0';
	return true;
}
