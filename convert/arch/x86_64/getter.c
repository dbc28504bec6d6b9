/* Runs a function that only follows pointers to a flag, as compilers write it: with rax alone. */
#include "common/base/alloc.h"
#include "common/base/cursor.h"
#include "convert/arch/x86_64/decode.h"

enum { LONGEST_GETTER = 64 };

enum getter_action { SKIP, ADDRESS_FROM_PC, LOAD_FROM_PC, LOAD, LOAD_BYTE, SHIFT, MASK, RETURN };

static const struct getter_form {
	const char *opcode;
	uint8_t opcode_size, operand_size;
	enum getter_action action;
} forms[] = {
	{"\xf3\x0f\x1e\xfa", 4, 0, SKIP},        /* endbr64 */
	{"\x55", 1, 0, SKIP},                    /* push %rbp */
	{"\x48\x89\xe5", 3, 0, SKIP},            /* mov %rsp, %rbp */
	{"\x5d", 1, 0, SKIP},                    /* pop %rbp */
	{"\x48\x85\xc0\x74", 4, 1, SKIP},        /* test %rax, %rax; je. A null pointer fails the next load */
	{"\x48\x8d\x05", 3, 4, ADDRESS_FROM_PC}, /* lea N(%rip), %rax */
	{"\x48\x8b\x05", 3, 4, LOAD_FROM_PC},    /* mov N(%rip), %rax */
	{"\x48\x8b\x00", 3, 0, LOAD},            /* mov (%rax), %rax */
	{"\x48\x8b\x80", 3, 4, LOAD},            /* mov N(%rax), %rax */
	{"\x0f\xb6\x40", 3, 1, LOAD_BYTE},       /* movzbl N(%rax), %eax */
	{"\x8b\x40", 2, 1, LOAD},                /* mov N(%rax), %eax */
	{"\xc0\xe8", 2, 1, SHIFT},               /* shr $N, %al */
	{"\xc1\xe8", 2, 1, SHIFT},               /* shr $N, %eax */
	{"\x83\xe0", 2, 1, MASK},                /* and $N, %eax */
	{"\xc3", 1, 0, RETURN},
};

/* Moves past the instruction. NULL if it is none of the forms. */
static const struct getter_form *take_instruction(struct cursor *code, int64_t *operand)
{
	for (const struct getter_form *form = forms; form < forms + ARRAY_SIZE(forms); form++) {
		if (cursor_left(code) < form->opcode_size ||
		    memcmp(code->at, form->opcode, form->opcode_size) != 0)
			continue;
		cursor_take(code, form->opcode_size);
		*operand = form->operand_size == sizeof(int32_t) ? (int32_t)cursor_u32(code)
		           : form->operand_size                  ? cursor_u8(code)
		                                                 : 0;
		return code->failed ? NULL : form;
	}
	return NULL;
}

bool x86_read_flag(const struct memory *memory, uint64_t getter)
{
	uint8_t bytes[LONGEST_GETTER];
	if (!memory_read(memory, getter, bytes, sizeof(bytes)))
		return false;
	struct cursor code = cursor_over(bytes, sizeof(bytes), false);
	uint64_t rax = 0;
	int64_t operand;
	for (const struct getter_form *form; (form = take_instruction(&code, &operand));) {
		uint64_t from_pc = getter + (code.at - bytes) + operand;
		switch (form->action) {
		case ADDRESS_FROM_PC:
			rax = from_pc;
			break;
		case LOAD_FROM_PC:
			rax = memory_word(memory, from_pc);
			break;
		case LOAD:
			rax = memory_word(memory, rax + operand);
			break;
		case LOAD_BYTE:
			rax = (uint8_t)memory_word(memory, rax + operand);
			break;
		case SHIFT:
			rax >>= operand % 32;
			break;
		case MASK:
			rax &= operand;
			break;
		case RETURN:
			return rax == 1;
		case SKIP:
			break;
		}
	}
	return false;
}
