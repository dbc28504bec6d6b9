#include "convert/runtime/ruby/vm_entry.h"

#include "convert/arch/x86_64/decode.h"

enum { MOST_INSTRUCTIONS = 2048, LONGEST_FUNCTION = 1 << 14 };

/* The compiler lays the usual path out first, so it is the one that takes no branch. */
static uint64_t last_callee(const struct elf_file *file, uint64_t address)
{
	uint8_t bytes[LONGEST_FUNCTION];
	struct file_span function = function_around(file, address);
	struct machine_code code = {function.start, bytes, MIN(function.end - function.start, sizeof(bytes))};
	uint64_t callee = 0;
	if (!elf_file_read(file, code.start, bytes, code.size))
		return 0;
	for (int i = 0; i < MOST_INSTRUCTIONS; i++) {
		struct x86_instruction instruction = x86_decode(&code, address);
		uint64_t target = instruction.source.kind == X86_CONSTANT ? instruction.source.value : 0;
		address += instruction.length;
		if (instruction.action == X86_RETURN || instruction.action == X86_STOP)
			break;
		if (instruction.action == X86_CALL)
			callee = target;
		if (instruction.action == X86_JUMP && target - code.start >= code.size)
			return target;
		if (instruction.action == X86_JUMP)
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
