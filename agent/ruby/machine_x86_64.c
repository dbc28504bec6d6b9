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

__asm__(".pushsection .text\n"
        ".type copy_or_fault, @function\n"
        "copy_or_fault:\n"
        "	.cfi_startproc\n"
        "	cmp $8, %rdx\n"
        "	mov %rdx, %rcx\n"
        "	jne 1f\n"
        "	mov (%rsi), %rax\n"
        "	mov %rax, (%rdi)\n"
        "	xor %ecx, %ecx\n"
        "	jmp copy_gives_up\n"
        "1:	rep movsb\n"
        "copy_gives_up:\n"
        "	mov %rcx, %rax\n"
        "	ret\n"
        "	.cfi_endproc\n"
        ".size copy_or_fault, . - copy_or_fault\n"
        ".globl copy_or_fault, copy_gives_up\n"
        ".hidden copy_or_fault, copy_gives_up\n"
        ".popsection");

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
