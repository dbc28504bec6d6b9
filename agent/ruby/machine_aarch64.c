#include <string.h>

#include "agent/ruby/machine.h"

static uint32_t instruction_at(const uint8_t *at, const uint8_t *end)
{
	uint32_t word = 0;
	if (at + sizeof(word) <= end)
		memcpy(&word, at, sizeof(word));
	return word;
}

/* `movz`, and a `movk` for each further 16 bits. */
uint64_t machine_loaded_constant(const uint8_t *at, const uint8_t *end)
{
	static const uint32_t opcode = 0xff800000, movz = 0xd2800000, movk = 0xf2800000;
	uint64_t value = 0;
	for (uint32_t word, wanted = movz; ((word = instruction_at(at, end)) & opcode) == wanted;
	     wanted = movk, at += sizeof(word))
		value |= (uint64_t)(word >> 5 & UINT16_MAX) << (word >> 21 & 3) * 16;
	return value;
}

/* `b.cond`, which has a signed count of instructions in bits 5 to 23. */
int64_t machine_branch_distance(const uint8_t *at, const uint8_t *end)
{
	enum { OPCODE = 0x54 };
	uint32_t word = instruction_at(at, end);
	return word >> 24 == OPCODE ? ((int32_t)(word << 8) >> 13) * (int64_t)sizeof(word) : 0;
}
