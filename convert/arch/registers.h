/* The registers of one frame, on any architecture. Any of them may be unknown.
 *
 * The pc, the stack pointer and the frame pointer have the same numbers everywhere. An architecture numbers
 * its other registers from there on, and lists only those that unwinding needs, since every step of a walk
 * copies the set. A zeroed set knows no register. */
#pragma once

#include <stdbool.h>
#include <stdint.h>

enum { REGISTER_PC, REGISTER_SP, REGISTER_FP, REGISTER_LIMIT = 18, NO_REGISTER = REGISTER_LIMIT };

/* Every supported architecture is 64-bit and little-endian. */
#define WORD_SIZE ((uint64_t)8)

struct registers {
	uint64_t values[REGISTER_LIMIT];
	uint32_t known; /* a bit for each */
};

static inline bool registers_have(const struct registers *registers, unsigned number)
{
	return number < REGISTER_LIMIT && (registers->known >> number & 1);
}

/* 0 if it is unknown. */
static inline uint64_t registers_get(const struct registers *registers, unsigned number)
{
	return registers_have(registers, number) ? registers->values[number] : 0;
}

static inline void registers_set(struct registers *registers, unsigned number, uint64_t value)
{
	registers->values[number] = value;
	registers->known |= 1U << number;
}

static inline void registers_forget(struct registers *registers, unsigned number)
{
	registers->known &= ~(1U << number);
}
