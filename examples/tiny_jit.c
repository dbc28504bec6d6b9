/* A JIT of one x86-64 function, which tells profilers of it.
 *
 *     cc -O2 -o tiny_jit tiny_jit.c $(pkg-config --cflags --libs jitstack-writer)
 *     jitstack record -- ./tiny_jit && jitstack report
 *
 * It stands for a program, count.tiny, whose line 7 calls `spin` of lib.tiny, inlined, with a loop on line
 * 2. */
#include <jitstack/writer.h>
#include <stdio.h>
#include <string.h>
#include <sys/mman.h>

/* clang-format off */
static const unsigned char instructions[] = {
	0x55,             /*  0: push rbp */
	0x48, 0x89, 0xe5, /*  1: mov rbp, rsp */
	0x48, 0xff, 0xcf, /*  4: dec rdi */
	0x75, 0xfb,       /*  7: jnz 4 */
	0x5d,             /*  9: pop rbp */
	0xc3,             /* 10: ret */
};
/* clang-format on */

static void describe(const void *start)
{
	const struct jitstack_line call = {.line = 7, .file = "count.tiny"};
	const struct jitstack_line lines[] = {
		{.offset = 0, .line = 6, .file = "count.tiny"},
		{.offset = 4, .line = 2, .file = "lib.tiny", .function = "spin", .call = &call},
		{.offset = 9, .line = 8, .file = "count.tiny"},
	};
	const struct jitstack_frame_rule rules[] = {
		{.offset = 1, .size = 16, .has_pushed_rbp = true},
		{.offset = 10, .size = 8},
	};
	struct jitstack_code code = {
		.struct_size = sizeof(code),
		.name = "count",
		.start = start,
		.size = sizeof(instructions),
		.lines = lines,
		.line_count = 3,
		.frame_rules = rules,
		.frame_rule_count = 2,
	};
	if (!jitstack_writer_start(NULL) || !jitstack_writer_load(&code))
		perror("profiles will lack this code");
}

int main(void)
{
	void *memory = mmap(NULL, sizeof(instructions), PROT_READ | PROT_WRITE | PROT_EXEC,
	                    MAP_PRIVATE | MAP_ANONYMOUS, -1, 0);
	if (memory == MAP_FAILED)
		return 1;
	memcpy(memory, instructions, sizeof(instructions));
	describe(memory);
	void (*count)(long) = memory;
	for (int i = 0; i < 1000000; i++)
		count(1000);
	return 0;
}
