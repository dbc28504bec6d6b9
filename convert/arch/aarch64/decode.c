/* The groups and their fields are named as in the Arm Architecture Reference Manual. */
#include "convert/arch/aarch64/decode.h"

#include <string.h>

/* Where an instruction has its registers. */
enum { RD = 0, RN = 5, RT2 = 10, RM = 16 };
enum { SP_OR_ZERO = 31 };

static uint32_t field(uint32_t word, unsigned lowest, unsigned width)
{
	return word >> lowest & ((1U << width) - 1);
}

static int64_t signed_field(uint32_t word, unsigned lowest, unsigned width)
{
	return (int64_t)field(word, lowest, width) - ((int64_t)field(word, lowest + width - 1, 1) << width);
}

static bool is_wide(uint32_t word)
{
	return field(word, 31, 1);
}

#define A64_NUMBER_PLUS_ONE(constant, name, index) [index] = A64_##constant + 1,

static uint8_t register_or_sp(uint32_t word, unsigned lowest)
{
	static const uint8_t numbers[] = {A64_REGISTERS(A64_NUMBER_PLUS_ONE)};
	return (numbers[field(word, lowest, 5)] ?: NO_REGISTER + 1) - 1;
}

static uint8_t register_or_zero(uint32_t word, unsigned lowest)
{
	return field(word, lowest, 5) == SP_OR_ZERO ? A64_ZERO : register_or_sp(word, lowest);
}

static struct a64_instruction writing(enum a64_action action, uint8_t first)
{
	return (struct a64_instruction){action, first, NO_REGISTER, A64_ZERO, A64_ZERO};
}

static struct a64_instruction sum(uint32_t word, uint8_t target, uint8_t base, int64_t value)
{
	struct a64_instruction instruction = writing(is_wide(word) ? A64_ADD : A64_OTHER, target);
	instruction.base = base;
	instruction.value = value;
	return instruction;
}

/* The forms that set flags have the zero register where the others have the stack pointer. */
static uint8_t arithmetic_target(uint32_t word)
{
	return field(word, 29, 1) ? register_or_zero(word, RD) : register_or_sp(word, RD);
}

static int64_t arithmetic_sign(uint32_t word)
{
	return field(word, 30, 1) ? -1 : 1;
}

static struct a64_instruction pc_relative(uint32_t word, uint64_t address)
{
	enum { PAGE = 4096 };
	int64_t distance = signed_field(word, 5, 19) * 4 + field(word, 29, 2);
	struct a64_instruction instruction = writing(A64_ADD, register_or_zero(word, RD));
	instruction.value =
		(int64_t)(is_wide(word) ? address / PAGE * PAGE + distance * PAGE : address + distance);
	return instruction;
}

static struct a64_instruction add_immediate(uint32_t word, uint64_t address)
{
	int64_t value = (int64_t)field(word, 10, 12) << (field(word, 22, 1) ? 12 : 0);
	return sum(word, arithmetic_target(word), register_or_sp(word, RN), arithmetic_sign(word) * value);
}

/* Only an AND with one run of ones is followed, which is how the stack is aligned. */
static struct a64_instruction logical_immediate(uint32_t word, uint64_t address)
{
	enum { AND = 0, AND_SETTING_FLAGS = 3 };
	unsigned operation = field(word, 29, 2), rotation = field(word, 16, 6);
	uint8_t target =
		operation == AND_SETTING_FLAGS ? register_or_zero(word, RD) : register_or_sp(word, RD);
	struct a64_instruction instruction =
		writing(operation == AND && field(word, 22, 1) ? A64_MASK : A64_OTHER, target);
	uint64_t ones = UINT64_MAX >> (63 - field(word, 10, 6));
	instruction.base = register_or_zero(word, RN);
	instruction.mask = ones >> rotation | ones << (64 - rotation) % 64;
	return instruction;
}

static struct a64_instruction move_wide(uint32_t word, uint64_t address)
{
	enum { INVERT = 0, KEEP = 3 };
	unsigned shift = field(word, 21, 2) * 16, operation = field(word, 29, 2);
	uint64_t value = (uint64_t)field(word, 5, 16) << shift,
		 width = is_wide(word) ? UINT64_MAX : UINT32_MAX;
	struct a64_instruction instruction = writing(A64_MASK, register_or_zero(word, RD));
	instruction.value = (int64_t)((operation == INVERT ? ~value : value) & width);
	instruction.base = operation == KEEP ? instruction.first : A64_ZERO;
	instruction.mask = ~((uint64_t)UINT16_MAX << shift) & width;
	return instruction;
}

static struct a64_instruction move_register(uint32_t word, uint64_t address)
{
	return sum(word, register_or_zero(word, RD), register_or_zero(word, RM), 0);
}

static struct a64_instruction add_shifted(uint32_t word, uint64_t address)
{
	struct a64_instruction instruction =
		sum(word, register_or_zero(word, RD), register_or_zero(word, RN), 0);
	instruction.index = field(word, 22, 2) ? NO_REGISTER : register_or_zero(word, RM);
	instruction.scale = (int64_t)((uint64_t)arithmetic_sign(word) << field(word, 10, 6));
	return instruction;
}

/* An index of 32 bits is a count of slots, which is small and has its upper half clear. */
static struct a64_instruction add_extended(uint32_t word, uint64_t address)
{
	struct a64_instruction instruction = sum(word, arithmetic_target(word), register_or_sp(word, RN), 0);
	instruction.index = field(word, 14, 1) ? register_or_zero(word, RM) : NO_REGISTER;
	instruction.scale = arithmetic_sign(word) * (1 << field(word, 10, 3));
	return instruction;
}

static bool is_vector(uint32_t word)
{
	return field(word, 26, 1);
}

static struct a64_instruction transfer(uint32_t word, bool loads)
{
	struct a64_instruction instruction = writing(
		loads ? A64_LOAD : A64_STORE, is_vector(word) ? NO_REGISTER : register_or_zero(word, RD));
	instruction.base = register_or_sp(word, RN);
	return instruction;
}

/* Pairs and single registers have the same two bits for how the base is written back. */
static void set_offset(struct a64_instruction *instruction, unsigned mode, int64_t offset)
{
	enum { POST_INDEXED = 1, PRE_INDEXED = 3 };
	instruction->value = mode == POST_INDEXED ? 0 : offset;
	instruction->step = mode == POST_INDEXED || mode == PRE_INDEXED ? offset : 0;
}

static struct a64_instruction transfer_pair(uint32_t word, uint64_t address)
{
	struct a64_instruction instruction = transfer(word, field(word, 22, 1));
	int64_t size = 4 << (is_vector(word) ? field(word, 30, 2) : is_wide(word));
	instruction.is_pair = true;
	instruction.second = is_vector(word) ? NO_REGISTER : register_or_zero(word, RT2);
	instruction.moves_words = !is_vector(word) && is_wide(word);
	set_offset(&instruction, field(word, 23, 2), signed_field(word, 15, 7) * size);
	return instruction;
}

static struct a64_instruction transfer_single(uint32_t word, uint64_t address)
{
	enum { WORD_SIZED = 3, PREFETCH = 2 };
	unsigned size = field(word, 30, 2), operation = field(word, 22, 2);
	bool has_unsigned_offset = field(word, 24, 1),
	     has_constant = has_unsigned_offset || !field(word, 21, 1);
	bool is_atomic = !has_constant && !field(word, 10, 2);
	if (size == WORD_SIZED && operation == PREFETCH && !is_atomic)
		return writing(A64_OTHER, NO_REGISTER);
	struct a64_instruction instruction = transfer(word, operation || is_atomic);
	instruction.moves_words = has_constant && size == WORD_SIZED && !is_vector(word);
	if (has_unsigned_offset)
		instruction.value = (int64_t)field(word, 10, 12) << size;
	else if (has_constant)
		set_offset(&instruction, field(word, 10, 2), signed_field(word, 12, 9));
	return instruction;
}

/* HotSpot saves vector registers with st1 and ld1, which move the stack pointer on after them. */
static struct a64_instruction transfer_vectors(uint32_t word, uint64_t address)
{
	static const uint8_t counts[16] = {[0] = 4, [2] = 4, [4] = 3, [6] = 3, [7] = 1, [8] = 2, [10] = 2};
	uint8_t base = register_or_sp(word, RN);
	struct a64_instruction instruction = writing(A64_ADD, base);
	instruction.base = base;
	instruction.index = register_or_zero(word, RM);
	instruction.scale = 1;
	if (instruction.index == A64_ZERO)
		instruction.value = counts[field(word, 12, 4)] * (field(word, 30, 1) ? 16 : 8);
	return instruction;
}

static struct a64_instruction exclusive_or_ordered(uint32_t word, uint64_t address)
{
	struct a64_instruction instruction =
		writing(A64_OTHER, field(word, 22, 1) ? register_or_zero(word, RD) : NO_REGISTER);
	instruction.second = register_or_zero(word, RM); /* a store's status, or what was compared */
	return instruction;
}

static struct a64_instruction leading_to(enum a64_action action, uint64_t address, int64_t instructions)
{
	struct a64_instruction instruction = writing(action, NO_REGISTER);
	instruction.value = (int64_t)(address + instructions * A64_INSTRUCTION_SIZE);
	return instruction;
}

static struct a64_instruction direct_jump(uint32_t word, uint64_t address)
{
	return leading_to(is_wide(word) ? A64_CALL : A64_JUMP, address, signed_field(word, 0, 26));
}

static struct a64_instruction conditional(uint32_t word, uint64_t address)
{
	return leading_to(A64_BRANCH, address, signed_field(word, 5, 19));
}

static struct a64_instruction bit_test(uint32_t word, uint64_t address)
{
	return leading_to(A64_BRANCH, address, signed_field(word, 5, 14));
}

/* A return that checks a signature names no register. */
static struct a64_instruction indirect_jump(uint32_t word, uint64_t address)
{
	static const enum a64_action actions[] = {A64_JUMP, A64_CALL, A64_RETURN, A64_STOP};
	struct a64_instruction instruction = writing(actions[field(word, 21, 2)], NO_REGISTER);
	instruction.base = field(word, RN, 5) == SP_OR_ZERO ? A64_LR : register_or_sp(word, RN);
	return instruction;
}

static struct a64_instruction trap(uint32_t word, uint64_t address)
{
	return writing(A64_STOP, NO_REGISTER);
}

static struct a64_instruction any_result(uint32_t word, uint64_t address)
{
	return writing(A64_OTHER, register_or_zero(word, RD));
}

static struct a64_instruction no_result(uint32_t word, uint64_t address)
{
	return writing(A64_OTHER, NO_REGISTER);
}

/* The first that matches counts. */
static const struct {
	uint32_t mask, bits;
	struct a64_instruction (*decode)(uint32_t word, uint64_t address);
} groups[] = {
	{0x1f000000, 0x10000000, pc_relative},
	{0x1f800000, 0x11000000, add_immediate},
	{0x1f800000, 0x12000000, logical_immediate},
	{0x1f800000, 0x12800000, move_wide},
	{0x1c000000, 0x10000000, any_result}, /* other data processing with an immediate */
	{0x7fe0ffe0, 0x2a0003e0, move_register},
	{0x1f200000, 0x0b000000, add_shifted},
	{0x1fe00000, 0x0b200000, add_extended},
	{0x1fe00000, 0x1a400000, no_result},  /* conditional comparisons */
	{0x0e000000, 0x0a000000, any_result}, /* other data processing with registers */
	{0x3a000000, 0x28000000, transfer_pair},
	{0x3a000000, 0x38000000, transfer_single},
	{0xbfa00000, 0x0c800000, transfer_vectors},
	{0x3f000000, 0x08000000, exclusive_or_ordered},
	{0x3f000000, 0x18000000, any_result}, /* a load of a literal */
	{0x7c000000, 0x14000000, direct_jump},
	{0xff000000, 0x54000000, conditional},
	{0x7e000000, 0x34000000, conditional}, /* on a register's being zero */
	{0x7e000000, 0x36000000, bit_test},
	{0xfe800000, 0xd6000000, indirect_jump},
	{0xffe0001f, 0xd4000001, no_result}, /* a system call */
	{0xff000000, 0xd4000000, trap},
	{0xfff00000, 0xd5300000, any_result}, /* reading a system register */
	{0x7f26fc00, 0x1e200000, any_result}, /* conversions to an integer */
	{0x7f27fc00, 0x1e240000, any_result}, /* the same, rounding away from zero */
	{0x7f27fc00, 0x1e260000, any_result}, /* a move of a number's bits */
	{0xbfe0ec00, 0x0e002c00, any_result}, /* a move out of a vector */
	{0x1e000000, 0x00000000, trap},       /* reserved */
	{0, 0, no_result},
};

uint32_t a64_fetch(const struct machine_code *code, uint64_t address)
{
	uint32_t word = 0;
	uint64_t offset = address - code->start;
	if (code->bytes && offset < code->size && code->size - offset >= sizeof(word) &&
	    address % A64_INSTRUCTION_SIZE == 0)
		memcpy(&word, code->bytes + offset, sizeof(word));
	return word;
}

struct a64_instruction a64_decode(const struct machine_code *code, uint64_t address)
{
	uint32_t word = a64_fetch(code, address);
	size_t group = 0;
	while ((word & groups[group].mask) != groups[group].bits)
		group++;
	return groups[group].decode(word, address);
}
