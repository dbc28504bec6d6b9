/* Runs x86-64 code ahead; convert/arch/run_ahead.h explains the idea. */
#include "convert/arch/paper_machine.h"
#include "convert/arch/x86_64/decode.h"

static bool effective_address(const struct paper_machine *machine, const struct x86_operand *operand,
                              uint64_t *address)
{
	const struct registers *registers = &machine->now.registers;
	*address = registers_get(registers, operand->base) +
	           (registers_get(registers, operand->index) << operand->scale) + operand->value;
	return registers_have(registers, operand->base) &&
	       (operand->index == NO_REGISTER || registers_have(registers, operand->index));
}

static bool stack_address(const struct paper_machine *machine, const struct x86_operand *operand,
                          uint64_t *address)
{
	return effective_address(machine, operand, address) &&
	       paper_is_on_stack(machine, operand->base, *address);
}

static bool get(const struct paper_machine *machine, const struct x86_operand *operand, uint64_t *value)
{
	uint64_t address;
	*value = operand->kind == X86_REGISTER ? registers_get(&machine->now.registers, operand->base)
	                                       : (uint64_t)operand->value;
	if (operand->kind == X86_MEMORY)
		return stack_address(machine, operand, &address) &&
		       memory_read_word(&machine->stack, address, value);
	return operand->kind == X86_CONSTANT ||
	       (operand->kind == X86_REGISTER && registers_have(&machine->now.registers, operand->base));
}

static enum progress put(struct paper_machine *machine, const struct x86_operand *operand, uint64_t value,
                         bool known)
{
	uint64_t address;
	if (operand->kind == X86_REGISTER)
		paper_set_register(machine, operand->base, value, known);
	if (operand->kind != X86_MEMORY || !stack_address(machine, operand, &address))
		return GO_ON;
	return paper_store(machine, address, value, known);
}

static const struct x86_operand top_of_stack = {X86_MEMORY, X86_RSP, NO_REGISTER},
				rbp = {X86_REGISTER, X86_RBP}, rsp = {X86_REGISTER, X86_RSP};

static enum progress push(struct paper_machine *machine, const struct x86_operand *source)
{
	uint64_t value;
	bool known = get(machine, source, &value);
	machine->now.registers.values[X86_RSP] -= WORD_SIZE;
	return put(machine, &top_of_stack, value, known);
}

static enum progress pop(struct paper_machine *machine, const struct x86_operand *target)
{
	uint64_t value;
	bool known = get(machine, &top_of_stack, &value);
	machine->now.registers.values[X86_RSP] += WORD_SIZE;
	return put(machine, target, value, known);
}

static enum progress compute(struct paper_machine *machine, const struct x86_instruction *instruction)
{
	enum x86_action action = instruction->action;
	uint64_t source, target = 0;
	bool known = action == X86_LOAD_ADDRESS ? effective_address(machine, &instruction->source, &source)
	                                        : get(machine, &instruction->source, &source);
	if (action == X86_MOVE || action == X86_LOAD_ADDRESS)
		return put(machine, &instruction->target, source, known);
	if (instruction->target.kind != X86_REGISTER)
		return GO_ON;
	known = known && action != X86_OTHER && get(machine, &instruction->target, &target);
	return put(machine, &instruction->target,
	           action == X86_ADD   ? target + source
	           : action == X86_AND ? target & source
	                               : target - source,
	           known);
}

static enum progress jump(struct paper_machine *machine, const struct x86_operand *destination)
{
	uint64_t target;
	if (!get(machine, destination, &target))
		target = 0;
	return destination->kind == X86_CONSTANT ? paper_jump(machine, target)
	                                         : paper_offer(machine, WAY_INDIRECT_JUMP, target);
}

static enum progress call(struct paper_machine *machine, const struct x86_operand *callee)
{
	uint64_t next = machine->now.registers.values[X86_RIP];
	/* A call to the next instruction is how code pushes its own address. */
	if (callee->kind == X86_CONSTANT && (uint64_t)callee->value == next)
		return push(machine, callee);
	return paper_call(machine, X86_PRESERVED_REGISTERS);
}

static enum progress execute(struct paper_machine *machine, const struct x86_instruction *instruction)
{
	uint64_t value;
	switch (instruction->action) {
	case X86_PUSH:
		return push(machine, &instruction->source);
	case X86_POP:
		return pop(machine, &instruction->target);
	case X86_LEAVE:
		compute(machine, &(struct x86_instruction){X86_MOVE, rsp, rbp});
		return pop(machine, &rbp);
	case X86_CALL:
		return call(machine, &instruction->source);
	case X86_JUMP:
		return jump(machine, &instruction->source);
	case X86_BRANCH:
		return paper_branch(machine, instruction->source.value);
	case X86_RETURN:
		if (!get(machine, &top_of_stack, &value))
			return DEAD_END;
		machine->now.registers.values[X86_RSP] += WORD_SIZE + (uint16_t)instruction->source.value;
		return paper_offer(machine, WAY_RETURN, value);
	case X86_STOP:
		return DEAD_END;
	default:
		return compute(machine, instruction);
	}
}

static enum progress execute_next(struct paper_machine *machine)
{
	struct x86_instruction instruction =
		x86_decode(&machine->run->code, machine->now.registers.values[X86_RIP]);
	machine->now.registers.values[X86_RIP] += instruction.length;
	return execute(machine, &instruction);
}

bool x86_run_ahead(const struct run_ahead *run, const struct registers *start)
{
	return paper_run(run, start, execute_next);
}
