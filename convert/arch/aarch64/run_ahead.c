/* Runs AArch64 code ahead; convert/arch/run_ahead.h explains the idea. */
#include "convert/arch/aarch64/decode.h"
#include "convert/arch/paper_machine.h"

static bool get(const struct paper_machine *machine, unsigned number, uint64_t *value)
{
	*value = registers_get(&machine->now.registers, number);
	return number == A64_ZERO || registers_have(&machine->now.registers, number);
}

static void set(struct paper_machine *machine, unsigned number, uint64_t value, bool known)
{
	if (number != A64_ZERO)
		paper_set_register(machine, number, value, known);
}

static enum progress compute(struct paper_machine *machine, const struct a64_instruction *instruction)
{
	uint64_t base = 0, index = 0;
	bool known = instruction->action != A64_OTHER && get(machine, instruction->base, &base) &&
	             get(machine, instruction->index, &index);
	uint64_t result = instruction->action == A64_MASK
	                          ? (base & instruction->mask) | instruction->value
	                          : base + index * instruction->scale + instruction->value;
	set(machine, instruction->first, result, known);
	set(machine, instruction->second, 0, false);
	return GO_ON;
}

static enum progress transfer(struct paper_machine *machine, const struct a64_instruction *instruction)
{
	const uint8_t numbers[] = {instruction->first, instruction->second};
	uint64_t base, value = 0;
	bool has_base = get(machine, instruction->base, &base);
	uint64_t address = base + instruction->value;
	bool is_followed = has_base && instruction->moves_words &&
	                   paper_is_on_stack(machine, instruction->base, address);
	for (int i = 0; i <= instruction->is_pair; i++, address += WORD_SIZE) {
		bool known = instruction->action == A64_LOAD
		                     ? is_followed && memory_read_word(&machine->stack, address, &value)
		                     : get(machine, numbers[i], &value);
		if (instruction->action == A64_LOAD)
			set(machine, numbers[i], value, known);
		else if (is_followed && paper_store(machine, address, value, known) == DEAD_END)
			return DEAD_END;
	}
	if (instruction->step)
		set(machine, instruction->base, base + instruction->step, has_base);
	return GO_ON;
}

/* Once a call has returned, the link register still points after it. That must not pass for a caller of this
 * code, though a function that calls itself is then not told from one that has just been returned to. */
static void forget_stale_link(struct paper_machine *machine)
{
	uint64_t link = registers_get(&machine->now.registers, A64_LR) & A64_ADDRESS_MASK;
	if (a64_follows_call(&machine->run->code, link))
		registers_forget(&machine->now.registers, A64_LR);
}

static enum progress jump(struct paper_machine *machine, const struct a64_instruction *instruction)
{
	uint64_t target;
	bool is_direct = instruction->base == A64_ZERO;
	if (is_direct && paper_is_inside(machine, instruction->value))
		return paper_jump(machine, instruction->value);
	get(machine, instruction->base, &target);
	if (instruction->action == A64_RETURN)
		return target ? paper_offer(machine, WAY_RETURN, target & A64_ADDRESS_MASK) : DEAD_END;
	forget_stale_link(machine);
	return is_direct ? paper_jump(machine, instruction->value)
	                 : paper_offer(machine, WAY_INDIRECT_JUMP, target);
}

static enum progress execute_next(struct paper_machine *machine)
{
	struct a64_instruction instruction =
		a64_decode(&machine->run->code, machine->now.registers.values[A64_PC]);
	machine->now.registers.values[A64_PC] += A64_INSTRUCTION_SIZE;
	switch (instruction.action) {
	case A64_LOAD:
	case A64_STORE:
		return transfer(machine, &instruction);
	case A64_CALL:
		return paper_call(machine, A64_PRESERVED_REGISTERS);
	case A64_JUMP:
	case A64_RETURN:
		return jump(machine, &instruction);
	case A64_BRANCH:
		return paper_branch(machine, instruction.value);
	case A64_STOP:
		return DEAD_END;
	default:
		return compute(machine, &instruction);
	}
}

bool a64_run_ahead(const struct run_ahead *run, const struct registers *start)
{
	return paper_run(run, start, execute_next);
}
