#include "convert/unwind/dwarf_expression.h"

#include <dwarf.h>

enum { STACK_DEPTH = 16 };

struct value_stack {
	uint64_t values[STACK_DEPTH];
	size_t count;
	bool failed;
};

static void push(struct value_stack *stack, uint64_t value)
{
	if (stack->count < STACK_DEPTH)
		stack->values[stack->count++] = value;
	else
		stack->failed = true;
}

static uint64_t pop(struct value_stack *stack)
{
	stack->failed |= !stack->count;
	return stack->count ? stack->values[--stack->count] : 0;
}

static void push_register(struct value_stack *stack, const struct dwarf_context *context,
                          uint64_t dwarf_number, uint64_t offset)
{
	unsigned number = register_by_dwarf_number(context->architecture, dwarf_number);
	stack->failed |= !registers_have(context->registers, number);
	push(stack, registers_get(context->registers, number) + offset);
}

static uint64_t combine(struct value_stack *stack, uint8_t operation)
{
	uint64_t right = pop(stack), left = pop(stack);
	switch (operation) {
	case DW_OP_plus:
		return left + right;
	case DW_OP_minus:
		return left - right;
	case DW_OP_mul:
		return left * right;
	case DW_OP_and:
		return left & right;
	case DW_OP_or:
		return left | right;
	case DW_OP_shl:
		return left << right % 64;
	case DW_OP_shr:
		return left >> right % 64;
	case DW_OP_ge:
		return (int64_t)left >= (int64_t)right;
	case DW_OP_lt:
		return (int64_t)left < (int64_t)right;
	default:
		stack->failed = true;
		return 0;
	}
}

static void apply(struct value_stack *stack, const Dwarf_Op *operation, const struct dwarf_context *context)
{
	uint64_t value = 0;
	switch (operation->atom) {
	case DW_OP_lit0 ... DW_OP_lit31:
		push(stack, operation->atom - DW_OP_lit0);
		break;
	case DW_OP_const1u ... DW_OP_consts:
		push(stack, operation->number);
		break;
	case DW_OP_breg0 ... DW_OP_breg31:
		push_register(stack, context, operation->atom - DW_OP_breg0, operation->number);
		break;
	case DW_OP_bregx:
	case DW_OP_regx:
		push_register(stack, context, operation->number,
		              operation->atom == DW_OP_bregx ? operation->number2 : 0);
		break;
	case DW_OP_call_frame_cfa:
		push(stack, context->frame_address);
		break;
	case DW_OP_plus_uconst:
		push(stack, pop(stack) + operation->number);
		break;
	case DW_OP_deref:
		stack->failed |= !memory_read_word(context->memory, pop(stack), &value);
		push(stack, value);
		break;
	case DW_OP_drop:
		pop(stack);
		break;
	case DW_OP_stack_value:
	case DW_OP_nop:
		break;
	default:
		push(stack, combine(stack, operation->atom));
	}
}

bool dwarf_evaluate(const struct dwarf_expression *expression, const struct dwarf_context *context,
                    uint64_t *result)
{
	struct value_stack stack = {.count = 0};
	for (size_t i = 0; i < expression->count && !stack.failed; i++)
		apply(&stack, &expression->operations[i], context);
	*result = pop(&stack);
	return !stack.failed;
}
