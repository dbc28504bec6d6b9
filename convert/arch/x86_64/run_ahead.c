#include "convert/arch/x86_64/run_ahead.h"

#include <string.h>

#include "convert/arch/x86_64/decode.h"

enum {
	MOST_INSTRUCTIONS = 700,
	VISITED_SLOTS = 1024,
	MOST_STORES = 128,
	MOST_WAITING_BRANCHES = 24,
	STACK_REACH = 1 << 16
};

/* Stands in for a stack pointer that depends on something unknown. What is pushed there can still be
 * popped. */
enum { LOST_STACK_POINTER = 0x8000 };

struct path {
	struct registers registers;
	size_t store_count;
};

struct machine {
	const struct run_ahead *run;
	struct memory stack;
	struct path now, waiting[MOST_WAITING_BRANCHES];
	size_t waiting_count;
	struct store {
		uint64_t address, value;
		bool known;
	} stores[MOST_STORES];
	uint32_t visited[VISITED_SLOTS]; /* offsets in the code, plus one */
};

enum progress { GO_ON, DEAD_END, ACCEPTED };

static bool read_stack(void *context, uint64_t address, void *target, size_t size)
{
	const struct machine *machine = context;
	for (size_t i = machine->now.store_count; i-- > 0 && size == WORD_SIZE;) {
		if (machine->stores[i].address != address)
			continue;
		memcpy(target, &machine->stores[i].value, size);
		return machine->stores[i].known;
	}
	return memory_read(machine->run->stack, address, target, size);
}

static bool effective_address(const struct machine *machine, const struct x86_operand *operand,
                              uint64_t *address)
{
	const struct registers *registers = &machine->now.registers;
	*address = registers_get(registers, operand->base) +
	           (registers_get(registers, operand->index) << operand->scale) + operand->value;
	return registers_have(registers, operand->base) &&
	       (operand->index == NO_REGISTER || registers_have(registers, operand->index));
}

/* Only the stack is followed. Reading elsewhere would also make a whole stack look cut off. */
static bool stack_address(const struct machine *machine, const struct x86_operand *operand, uint64_t *address)
{
	uint64_t sp = registers_get(&machine->now.registers, X86_RSP);
	return effective_address(machine, operand, address) &&
	       (operand->base == X86_RSP || operand->base == X86_RBP || *address - sp < STACK_REACH);
}

static bool get(const struct machine *machine, const struct x86_operand *operand, uint64_t *value)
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

static enum progress put(struct machine *machine, const struct x86_operand *operand, uint64_t value,
                         bool known)
{
	uint64_t address;
	if (operand->kind == X86_REGISTER && operand->base == X86_RSP && !known)
		registers_set(&machine->now.registers, X86_RSP, LOST_STACK_POINTER);
	else if (operand->kind == X86_REGISTER && known)
		registers_set(&machine->now.registers, operand->base, value);
	else if (operand->kind == X86_REGISTER)
		registers_forget(&machine->now.registers, operand->base);
	if (operand->kind != X86_MEMORY || !stack_address(machine, operand, &address))
		return GO_ON;
	if (machine->now.store_count == MOST_STORES)
		return DEAD_END;
	machine->stores[machine->now.store_count++] = (struct store){address, value, known};
	return GO_ON;
}

static const struct x86_operand top_of_stack = {X86_MEMORY, X86_RSP, NO_REGISTER},
				rbp = {X86_REGISTER, X86_RBP}, rsp = {X86_REGISTER, X86_RSP};

static enum progress push(struct machine *machine, const struct x86_operand *source)
{
	uint64_t value;
	bool known = get(machine, source, &value);
	machine->now.registers.values[X86_RSP] -= WORD_SIZE;
	return put(machine, &top_of_stack, value, known);
}

static enum progress pop(struct machine *machine, const struct x86_operand *target)
{
	uint64_t value;
	bool known = get(machine, &top_of_stack, &value);
	machine->now.registers.values[X86_RSP] += WORD_SIZE;
	return put(machine, target, value, known);
}

static enum progress compute(struct machine *machine, const struct x86_instruction *instruction)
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

static enum progress offer(const struct machine *machine, int kind, uint64_t target)
{
	struct way_out way = {kind, target, &machine->now.registers, &machine->stack};
	return machine->run->accept(machine->run->context, &way) ? ACCEPTED : DEAD_END;
}

static bool is_inside(const struct machine *machine, uint64_t address)
{
	return address - machine->run->code.start < machine->run->code.size;
}

static enum progress jump(struct machine *machine, const struct x86_operand *destination)
{
	uint64_t target;
	if (!get(machine, destination, &target))
		target = 0;
	if (destination->kind != X86_CONSTANT)
		return offer(machine, WAY_INDIRECT_JUMP, target);
	if (!is_inside(machine, target))
		return offer(machine, WAY_DIRECT_JUMP, target);
	machine->now.registers.values[X86_RIP] = target;
	return GO_ON;
}

static enum progress branch(struct machine *machine, uint64_t target)
{
	if (is_inside(machine, target) && machine->waiting_count < MOST_WAITING_BRANCHES) {
		machine->waiting[machine->waiting_count] = machine->now;
		machine->waiting[machine->waiting_count++].registers.values[X86_RIP] = target;
	}
	return GO_ON;
}

static enum progress call(struct machine *machine, const struct x86_operand *callee)
{
	uint64_t next = machine->now.registers.values[X86_RIP];
	/* A call to the next instruction is how code pushes its own address. */
	if (callee->kind == X86_CONSTANT && (uint64_t)callee->value == next)
		return push(machine, callee);
	if (offer(machine, WAY_CALL, next) == ACCEPTED)
		return ACCEPTED;
	machine->now.registers.known &= X86_PRESERVED_REGISTERS | 1 << X86_RSP | 1 << X86_RIP;
	return GO_ON;
}

static enum progress execute(struct machine *machine, const struct x86_instruction *instruction)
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
		return branch(machine, instruction->source.value);
	case X86_RETURN:
		if (!get(machine, &top_of_stack, &value))
			return DEAD_END;
		machine->now.registers.values[X86_RSP] += WORD_SIZE + (uint16_t)instruction->source.value;
		return offer(machine, WAY_RETURN, value);
	case X86_STOP:
		return DEAD_END;
	default:
		return compute(machine, instruction);
	}
}

static bool visit(struct machine *machine, uint64_t address)
{
	uint32_t key = address - machine->run->code.start + 1, at = key % VISITED_SLOTS;
	for (; machine->visited[at]; at = (at + 1) % VISITED_SLOTS)
		if (machine->visited[at] == key)
			return false;
	machine->visited[at] = key;
	return true;
}

static enum progress advance(struct machine *machine)
{
	uint64_t pc = machine->now.registers.values[X86_RIP];
	if (pc == machine->run->goal)
		return offer(machine, WAY_GOAL, pc);
	if (!visit(machine, pc))
		return DEAD_END;
	struct x86_instruction instruction = x86_decode(&machine->run->code, pc);
	machine->now.registers.values[X86_RIP] += instruction.length;
	return execute(machine, &instruction);
}

bool x86_run_ahead(const struct run_ahead *run, const struct registers *start)
{
	_Static_assert(MOST_INSTRUCTIONS < VISITED_SLOTS, "the table of visits never fills");
	struct machine machine; /* large, and most of it is written before it is read */
	machine.run = run;
	machine.stack = (struct memory){read_stack, &machine};
	machine.now = (struct path){*start, 0};
	machine.waiting_count = 0;
	memset(machine.visited, 0, sizeof(machine.visited));
	for (int i = 0; i < MOST_INSTRUCTIONS; i++) {
		enum progress progress = advance(&machine);
		if (progress == ACCEPTED)
			return true;
		if (progress == DEAD_END && !machine.waiting_count)
			break;
		if (progress == DEAD_END)
			machine.now = machine.waiting[--machine.waiting_count];
	}
	return false;
}
