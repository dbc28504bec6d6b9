/* Finds rb_vm_exec, by which C code enters Ruby's interpreter. In a build that has no symbol for it, it is
 * the last function that the exported rb_iseq_eval_main calls. */
#include "convert/arch/architecture.h"
#include "convert/runtime/ruby/hooks.h"

enum { MOST_INSTRUCTIONS = 2048, LONGEST_FUNCTION = 1 << 14 };

/* The compiler lays the usual path out first, so it is the one that takes no branch. */
static uint64_t last_callee(const struct elf_file *file, uint64_t address)
{
	uint8_t bytes[LONGEST_FUNCTION];
	struct file_span function = function_around(file, address);
	struct machine_code code = {function.start, bytes, MIN(function.end - function.start, sizeof(bytes))};
	uint64_t callee = 0;
	const struct architecture *architecture = architecture_by_elf_machine(elf_file_machine(file));
	if (!architecture->decode || !elf_file_read(file, code.start, bytes, code.size))
		return 0;
	for (int i = 0; i < MOST_INSTRUCTIONS; i++) {
		struct instruction instruction = architecture->decode(&code, address);
		uint64_t target = instruction.target;
		address += instruction.length;
		if (instruction.flow == FLOW_RETURN || instruction.flow == FLOW_STOP)
			break;
		if (instruction.flow == FLOW_CALL)
			callee = target;
		if (instruction.flow == FLOW_JUMP && target - code.start >= code.size)
			return target;
		if (instruction.flow == FLOW_JUMP)
			address = target;
	}
	return callee;
}

struct file_span cruby_find_entry(const struct elf_file *file, uint64_t eval_main)
{
	uint64_t address, entry = elf_file_find_symbol(file, "rb_vm_exec", NULL);
	if (!elf_file_address(file, eval_main, &address))
		return (struct file_span){0};
	struct file_span span = function_around(file, entry ?: last_callee(file, address));
	uint64_t bias = address - eval_main;
	return span.start ? (struct file_span){span.start - bias, span.end - bias} : (struct file_span){0};
}
