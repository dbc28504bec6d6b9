#include <string.h>

#include "agent/ruby/machine.h"

/* `mov reg, imm64` and `jcc rel32`. */
enum {
	WIDE_PREFIX = 0x48,
	MOVE_OPCODES = 0xb8,
	MOVE_SIZE = 10,
	JUMP_ESCAPE = 0x0f,
	JUMP_OPCODES = 0x80,
	JUMP_SIZE = 6
};

uint64_t machine_loaded_constant(const uint8_t *at, const uint8_t *end)
{
	uint64_t value = 0;
	if (at + MOVE_SIZE <= end && (at[0] & ~1) == WIDE_PREFIX && (at[1] & ~7) == MOVE_OPCODES)
		memcpy(&value, at + 2, sizeof(value));
	return value;
}

int64_t machine_branch_distance(const uint8_t *at, const uint8_t *end)
{
	int32_t distance;
	if (at + JUMP_SIZE > end || at[0] != JUMP_ESCAPE || (at[1] & 0xf0) != JUMP_OPCODES)
		return 0;
	memcpy(&distance, at + 2, sizeof(distance));
	return (int64_t)distance + JUMP_SIZE;
}
