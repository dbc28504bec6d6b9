#include "convert/arch/paper_machine.h"

#include <string.h>

enum { MOST_INSTRUCTIONS = 700, STACK_REACH = 1 << 16 };

/* Stands in for a stack pointer that depends on something unknown. What is pushed there can still be
 * popped. */
enum { LOST_STACK_POINTER = 0x8000 };

static bool read_stack(void *context, uint64_t address, void *target, size_t size)
{
	const struct paper_machine *machine = context;
	for (size_t i = machine->now.store_count; i-- > 0 && size == WORD_SIZE;) {
		if (machine->stores[i].address != address)
			continue;
		memcpy(target, &machine->stores[i].value, size);
		return machine->stores[i].known;
	}
	return memory_read(machine->run->stack, address, target, size);
}

bool paper_is_on_stack(const struct paper_machine *machine, unsigned base, uint64_t address)
{
	return base == REGISTER_SP || base == REGISTER_FP ||
	       address - registers_get(&machine->now.registers, REGISTER_SP) < STACK_REACH;
}

void paper_set_register(struct paper_machine *machine, unsigned number, uint64_t value, bool known)
{
	if (number == NO_REGISTER)
		return;
	if (known || number == REGISTER_SP)
		registers_set(&machine->now.registers, number, known ? value : LOST_STACK_POINTER);
	else
		registers_forget(&machine->now.registers, number);
}

enum progress paper_store(struct paper_machine *machine, uint64_t address, uint64_t value, bool known)
{
	if (machine->now.store_count == MOST_PAPER_STORES)
		return DEAD_END;
	machine->stores[machine->now.store_count++] = (struct paper_store){address, value, known};
	return GO_ON;
}

bool paper_is_inside(const struct paper_machine *machine, uint64_t address)
{
	return address - machine->run->code.start < machine->run->code.size;
}

enum progress paper_offer(const struct paper_machine *machine, enum way_kind kind, uint64_t target)
{
	struct way_out way = {kind, target, &machine->now.registers, &machine->stack};
	return machine->run->accept(machine->run->context, &way) ? ACCEPTED : DEAD_END;
}

enum progress paper_jump(struct paper_machine *machine, uint64_t target)
{
	if (!paper_is_inside(machine, target))
		return paper_offer(machine, WAY_DIRECT_JUMP, target);
	machine->now.registers.values[REGISTER_PC] = target;
	return GO_ON;
}

enum progress paper_branch(struct paper_machine *machine, uint64_t target)
{
	if (paper_is_inside(machine, target) && machine->waiting_count < MOST_WAITING_BRANCHES) {
		machine->waiting[machine->waiting_count] = machine->now;
		machine->waiting[machine->waiting_count++].registers.values[REGISTER_PC] = target;
	}
	return GO_ON;
}

enum progress paper_call(struct paper_machine *machine, uint32_t preserved)
{
	if (paper_offer(machine, WAY_CALL, machine->now.registers.values[REGISTER_PC]) == ACCEPTED)
		return ACCEPTED;
	machine->now.registers.known &= preserved | 1 << REGISTER_SP | 1 << REGISTER_PC;
	return GO_ON;
}

static bool visit(struct paper_machine *machine, uint64_t address)
{
	uint32_t key = address - machine->run->code.start + 1, at = key % VISITED_SLOTS;
	for (; machine->visited[at]; at = (at + 1) % VISITED_SLOTS)
		if (machine->visited[at] == key)
			return false;
	machine->visited[at] = key;
	return true;
}

static enum progress advance(struct paper_machine *machine, paper_executor *execute)
{
	uint64_t pc = machine->now.registers.values[REGISTER_PC];
	if (pc == machine->run->goal)
		return paper_offer(machine, WAY_GOAL, pc);
	return visit(machine, pc) ? execute(machine) : DEAD_END;
}

bool paper_run(const struct run_ahead *run, const struct registers *start, paper_executor *execute)
{
	_Static_assert((int)MOST_INSTRUCTIONS < VISITED_SLOTS, "the table of visits never fills");
	struct paper_machine machine; /* large, and most of it is written before it is read */
	machine.run = run;
	machine.stack = (struct memory){read_stack, &machine};
	machine.now = (struct paper_path){*start, 0};
	machine.waiting_count = 0;
	memset(machine.visited, 0, sizeof(machine.visited));
	for (int i = 0; i < MOST_INSTRUCTIONS; i++) {
		enum progress progress = advance(&machine, execute);
		if (progress == ACCEPTED)
			return true;
		if (progress == DEAD_END && !machine.waiting_count)
			break;
		if (progress == DEAD_END)
			machine.now = machine.waiting[--machine.waiting_count];
	}
	return false;
}
