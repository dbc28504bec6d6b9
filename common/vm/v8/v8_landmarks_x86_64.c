#include "common/vm/v8/v8_landmarks_x86_64.h"

enum { ESCAPE = 0x0f, JUMP = 0x80, JUMP_IF_OVERFLOW = 0x80, JUMP_IF_NOT_BELOW = 0x83, JUMP_SIZE = 6 };
enum {
	OR = 0x0b,
	AND = 0x23,
	XOR = 0x33,
	MULTIPLY = 0xaf,
	SHIFT_BY_CONSTANT = 0xc1,
	SHIFT_BY_REGISTER = 0xd3
};
enum { UNARY_GROUP = 0xf7, DIVIDE_EXTENSION = 6, SHIFT_EXTENSION = 4, MOST_SHIFTED_BITS = 31 };
enum { SHORT_VEX = 0xc5, LONG_VEX = 0xc4, VEX_MAP_MASK = 0x1f, VEX_KIND_MASK = 7, VEX_SCALAR_DOUBLE = 3 };
enum { FLOAT_ADD = 0x58, FLOAT_MULTIPLY = 0x59, FLOAT_SUBTRACT = 0x5c, FLOAT_DIVIDE = 0x5e };
enum { MAP_DISPLACEMENT = 0xff };

/* The parts of a ModRM byte. */
static bool has_two_registers(uint8_t operands)
{
	return operands >> 6 == 3;
}

static unsigned extension_of(uint8_t operands)
{
	return operands >> 3 & 7;
}

/* `code` is at the last byte of a VEX prefix. */
static struct x86_landmark float_landmark(const uint8_t *code, uint8_t size)
{
	static const uint16_t operations[] = {[FLOAT_ADD] = V8_ADDS,
	                                      [FLOAT_MULTIPLY] = V8_MULTIPLIES,
	                                      [FLOAT_SUBTRACT] = V8_ADDS,
	                                      [FLOAT_DIVIDE] = V8_DIVIDES};
	bool is_one = (code[0] & VEX_KIND_MASK) == VEX_SCALAR_DOUBLE && code[1] <= FLOAT_DIVIDE &&
	              operations[code[1]] && has_two_registers(code[2]);
	return is_one ? (struct x86_landmark){size, operations[code[1]]} : (struct x86_landmark){0};
}

static uint16_t integer_operation(const uint8_t *code)
{
	unsigned extension = extension_of(code[1]);
	switch (code[0]) {
	case OR:
		return V8_ORS;
	case AND:
		return V8_ANDS;
	case XOR: /* of a register with itself, it merely clears that */
		return extension != (code[1] & 7U) ? V8_XORS : 0;
	case SHIFT_BY_CONSTANT: /* by 32 bits, it tags or untags a small integer */
		return extension >= SHIFT_EXTENSION && code[2] <= MOST_SHIFTED_BITS ? V8_SHIFTS : 0;
	case SHIFT_BY_REGISTER:
		return extension >= SHIFT_EXTENSION ? V8_SHIFTS : 0;
	case UNARY_GROUP:
		return extension >= DIVIDE_EXTENSION ? V8_DIVIDES : 0;
	default:
		return 0;
	}
}

static struct x86_landmark landmark_at(const uint8_t *code)
{
	if (code[0] == ESCAPE && code[1] >> 4 == JUMP >> 4) {
		struct x86_landmark jump = {JUMP_SIZE, .is_jump = true};
		memcpy(&jump.distance, code + 2, sizeof(jump.distance));
		return jump;
	}
	if (code[0] == SHORT_VEX)
		return float_landmark(code + 1, 4);
	if (code[0] == LONG_VEX && (code[1] & VEX_MAP_MASK) == 1)
		return float_landmark(code + 2, 5);
	uint16_t operation = has_two_registers(code[1]) ? integer_operation(code) : 0;
	return (struct x86_landmark){operation ? 2 : 0, operation};
}

struct x86_landmark x86_next_landmark(const uint8_t *code, uint32_t *offset, uint32_t end)
{
	static const bool may_start_one[256] = {[ESCAPE] = true,
	                                        [SHORT_VEX] = true,
	                                        [LONG_VEX] = true,
	                                        [OR] = true,
	                                        [AND] = true,
	                                        [XOR] = true,
	                                        [SHIFT_BY_CONSTANT] = true,
	                                        [SHIFT_BY_REGISTER] = true,
	                                        [UNARY_GROUP] = true};
	struct x86_landmark found = {0};
	uint32_t at = *offset;
	while (at < end && !(may_start_one[code[at]] && (found = landmark_at(code + at)).size))
		at++;
	*offset = at;
	return found;
}

/* An object's map is its first word, which is one byte before the tagged pointer. */
uint16_t x86_checked_operation(const uint8_t *jump)
{
	if (jump[1] == JUMP_IF_OVERFLOW)
		return jump[-3] == ESCAPE && jump[-2] == MULTIPLY ? V8_MULTIPLIES : V8_ADDS;
	if (jump[1] == JUMP_IF_NOT_BELOW)
		return V8_CHECKS_BOUNDS;
	return jump[-1] == MAP_DISPLACEMENT ? V8_CHECKS_MAP : 0;
}
