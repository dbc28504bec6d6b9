/* Fast hashes. Only with a salt do they stand up to a chosen input. Async-signal-safe. */
#pragma once

#include <stddef.h>
#include <stdint.h>

uint64_t hash_bytes(const void *bytes, size_t size, uint64_t seed);
/* Random for a table so large that keys chosen to collide would make it slow; else 0, so that runs repeat. */
uint64_t hash_salt(size_t slot_count);

/* 32 bits. Two rounds, because keys come in regular strides, which one multiplication leaves in clumps. */
static inline uint64_t hash_word(uint64_t word)
{
	word *= 0x9e3779b97f4a7c15;
	return (word ^ word >> 32) * 0x9e3779b97f4a7c15 >> 32;
}
