#include "common/vm/v8/v8_bytecodes.h"

#include "common/base/alloc.h"

/* The first four bytecodes are prefixes, which scale the next one's operands by two or by four in turn. */
enum { PREFIX_COUNT = 4 };
/* Counting from the jump that ends a loop. Two unconditional jumps lie between. */
enum { FIRST_BRANCH = 3, BRANCH_COUNT = 22 };
enum { CONSTRUCT_COUNT = 3 };

const struct v8_bytecode_set v8_13_6_bytecodes = {
	.sizes = "111112345562121111124442222322211123334242244424443443533444545333333333"
		 "333333333333333222211222245545653455564455333333333122211541241434233331"
		 "1142222222222422222222222244235211112112454412211111111111111111",
	.scalable_operands = "000001234231010000013331111211100002223131133313331332422333333222222222"
			     "222222222222222111100111134434542344232244222222222011100220120222122220"
			     "0031111111111311111111111133124100001001343301100000000000000000",
	.get_named = 0x33,
	.set_named = 0x39,
	.add = 0x3f,
	.add_constant = 0x4b,
	.increment = 0x57,
	.call = 0x62,
	.construct = 0x70,
	.create = 0x81,
	.jump_loop = 0x92,
};

const struct v8_bytecode_set v8_14_6_bytecodes = {
	.sizes = "111112345562121111124442222322211123334242244424443443533444545333333333"
		 "333343333333333332222112222455456534555644553444444331222115412414342333"
		 "33111422222222224222222222222442352511112112454412211111111111111111",
	.scalable_operands = "000001234231010000013331111211100002223131133313331332422333333222222222"
			     "222222222222222221111001111344345423442322442111111220111002201202221222"
			     "22000311111111113111111111111331241400001001343301000000000000000000",
	.get_named = 0x33,
	.set_named = 0x39,
	.add = 0x40,
	.add_constant = 0x4d,
	.increment = 0x59,
	.call = 0x64,
	.construct = 0x72,
	.create = 0x83,
	.jump_loop = 0x95,
};

static uint16_t operations_of(const struct v8_bytecode_set *set, unsigned opcode)
{
	/* + - * / % ** | ^ & << >> >>> */
	static const uint16_t binary[] = {V8_ADDS, V8_ADDS, V8_MULTIPLIES, V8_DIVIDES, V8_DIVIDES, 0,
	                                  V8_ORS,  V8_XORS, V8_ANDS,       V8_SHIFTS,  V8_SHIFTS,  V8_SHIFTS};
	/* ++ -- and negation */
	static const uint16_t unary[] = {V8_ADDS, V8_ADDS, V8_ADDS};
	/* Two that have a name, and two that have a key. */
	static const uint16_t accesses[] = {V8_CHECKS_MAP, V8_CHECKS_MAP, V8_CHECKS_MAP | V8_CHECKS_BOUNDS,
	                                    V8_CHECKS_MAP | V8_CHECKS_BOUNDS};
	const struct {
		unsigned first, count;
		const uint16_t *operations;
	} runs[] = {{set->add, ARRAY_SIZE(binary), binary},
	            {set->add_constant, ARRAY_SIZE(binary), binary},
	            {set->increment, ARRAY_SIZE(unary), unary},
	            {set->get_named, ARRAY_SIZE(accesses), accesses},
	            {set->set_named, ARRAY_SIZE(accesses), accesses}};
	for (size_t i = 0; i < ARRAY_SIZE(runs); i++)
		if (opcode - runs[i].first < runs[i].count)
			return runs[i].operations[opcode - runs[i].first];
	if (opcode >= set->call && opcode < set->construct)
		return V8_CALLS;
	if (opcode - set->construct < CONSTRUCT_COUNT || (opcode >= set->create && opcode < set->jump_loop))
		return V8_ALLOCATES;
	return opcode - set->jump_loop - FIRST_BRANCH < BRANCH_COUNT ? V8_BRANCHES : 0;
}

void v8_use_bytecode_set(struct v8 *vm)
{
	const struct v8_bytecode_set *set = vm->version->bytecode_set;
	vm->bytecode_count = strlen(set->sizes);
	for (size_t i = 0; i < vm->bytecode_count; i++)
		vm->bytecode_operations[i] = operations_of(set, i);
	for (size_t scale = 0; scale < V8_OPERAND_SCALES; scale++)
		for (size_t i = 0; i < vm->bytecode_count; i++)
			vm->bytecode_sizes[scale * vm->bytecode_count + i] =
				set->sizes[i] - '0' + (set->scalable_operands[i] - '0') * ((1 << scale) - 1);
}

struct v8_bytecode v8_decode_bytecode(const struct v8 *vm, const uint8_t *bytes, size_t size)
{
	struct cursor bytecodes = cursor_over(bytes, size, false);
	const struct v8_bytecode_set *set = vm->version->bytecode_set;
	uint8_t first = cursor_u8(&bytecodes);
	bool prefixed = first < PREFIX_COUNT;
	uint8_t opcode = prefixed ? cursor_u8(&bytecodes) : first, scale = prefixed ? 1 + first % 2 : 0;
	if (opcode >= vm->bytecode_count || bytecodes.failed)
		return (struct v8_bytecode){0};
	struct v8_bytecode bytecode = {prefixed + vm->bytecode_sizes[scale * vm->bytecode_count + opcode],
	                               vm->bytecode_operations[opcode]};
	if (set && opcode == set->jump_loop) {
		uint32_t distance = scale == 0   ? cursor_u8(&bytecodes)
		                    : scale == 1 ? cursor_u16(&bytecodes)
		                                 : cursor_u32(&bytecodes);
		bytecode.loop_size = distance - prefixed;
	}
	return bytecode;
}
