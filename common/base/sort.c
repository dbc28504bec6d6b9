#include "common/base/sort.h"

#include <stdbool.h>
#include <stdint.h>
#include <string.h>

#include "common/base/alloc.h"

enum { DIGIT_BITS = 11, DIGITS = 1 << DIGIT_BITS };

static uint64_t key_at(const char *field)
{
	uint64_t key;
	memcpy(&key, field, sizeof(key));
	return key;
}

static void sort_by_digit(char *to, const char *from, size_t count, size_t size, size_t key_offset,
                          unsigned shift)
{
	size_t starts[DIGITS + 1] = {0};
	for (size_t i = 0; i < count; i++)
		starts[(key_at(from + i * size + key_offset) >> shift) % DIGITS + 1]++;
	for (size_t digit = 1; digit < DIGITS; digit++)
		starts[digit] += starts[digit - 1];
	for (size_t i = 0; i < count; i++)
		memcpy(to + starts[(key_at(from + i * size + key_offset) >> shift) % DIGITS]++ * size,
		       from + i * size, size);
}

void sort_by_key(void *items, size_t count, size_t size, size_t key_offset)
{
	char *from = items;
	uint64_t differing_bits = 0;
	bool sorted = true;
	for (size_t i = 1; i < count; i++) {
		uint64_t before = key_at(from + (i - 1) * size + key_offset),
			 key = key_at(from + i * size + key_offset);
		differing_bits |= before ^ key;
		sorted &= before <= key;
	}
	if (sorted)
		return;
	AUTO_FREE char *spare = xreallocarray(NULL, count, size);
	for (unsigned shift = __builtin_ctzll(differing_bits); shift < 64 && differing_bits >> shift;
	     shift += DIGIT_BITS) {
		char *to = from == items ? spare : items;
		sort_by_digit(to, from, count, size, key_offset, shift);
		from = to;
	}
	if (from != items)
		memcpy(items, from, count * size);
}
