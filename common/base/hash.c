#include "common/base/hash.h"

#include <string.h>
#include <sys/auxv.h>

static uint64_t mix(uint64_t hash, uint64_t word)
{
	unsigned __int128 product = (unsigned __int128)(hash ^ word) * 0x9e3779b97f4a7c15;
	return (uint64_t)product ^ (uint64_t)(product >> 64);
}

uint64_t hash_bytes(const void *bytes, size_t size, uint64_t seed)
{
	const uint8_t *at = bytes;
	uint64_t hash = mix(~seed, size), word;
	for (; size >= sizeof(word); at += sizeof(word), size -= sizeof(word)) {
		memcpy(&word, at, sizeof(word));
		hash = mix(hash, word);
	}
	for (word = 0; size; size--)
		word = word << 8 | at[size - 1];
	return mix(mix(hash, word), 0);
}

uint64_t hash_salt(size_t slot_count)
{
	enum { FEWEST_SALTED_SLOTS = 1 << 12, RANDOM_SIZE = 16 };
	/* The kernel's random bytes for this process: glibc 2.17 has no getrandom. */
	return slot_count < FEWEST_SALTED_SLOTS
	               ? 0
	               : hash_bytes((const void *)getauxval(AT_RANDOM), RANDOM_SIZE, slot_count);
}
