#include "convert/unwind/cruby_entry.h"

#include "common/base/cursor.h"
#include "common/base/text.h"
#include "convert/unwind/decode_x86_64.h"

enum { MOST_INSTRUCTIONS = 2048, LONGEST_FUNCTION = 1 << 14 };

/* The function around an address, from the sorted table of .eh_frame_hdr, which every linker encodes one way.
 */
static struct file_span function_around(const struct elf_file *file, uint64_t address)
{
	static const uint8_t usual_encodings[] = {1, 0x1b, 0x03, 0x3b};
	GElf_Shdr header;
	Elf_Data *data = elf_getdata(elf_file_section(file, ".eh_frame_hdr", &header), NULL);
	struct cursor table = cursor_over(data ? data->d_buf : NULL, data ? data->d_size : 0, false);
	const uint8_t *encodings = cursor_take(&table, sizeof(usual_encodings));
	struct file_span span = {0};
	if (!encodings || memcmp(encodings, usual_encodings, sizeof(usual_encodings)) != 0)
		return span;
	for (cursor_u64(&table); cursor_left(&table) && span.end <= address; cursor_u32(&table))
		span = (struct file_span){span.end, header.sh_addr + (int32_t)cursor_u32(&table)};
	return span.end > address ? span : (struct file_span){0};
}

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
