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

static bool comes_after(const char *a, const char *b)
{
	return key_at(a) != key_at(b) ? key_at(a) > key_at(b)
	                              : key_at(a + sizeof(uint64_t)) > key_at(b + sizeof(uint64_t));
}

size_t sort_appended(void *items, size_t sorted, size_t count, size_t size)
{
	char *all = items;
	size_t appended = count - sorted;
	if (!appended)
		return sorted;
	sort_by_key(all + sorted * size, appended, size, sizeof(uint64_t));
	sort_by_key(all + sorted * size, appended, size, 0);
	if (!sorted)
		return 0;
	/* Merge from the end, so that only the appended items need a copy. */
	AUTO_FREE char *tail = xmemdup(all + sorted * size, appended * size);
	while (appended) {
		char *place = all + (sorted + appended - 1) * size;
		bool old_is_last =
			sorted && comes_after(all + (sorted - 1) * size, tail + (appended - 1) * size);
		memcpy(place, old_is_last ? all + --sorted * size : tail + --appended * size, size);
	}
	return sorted;
}
