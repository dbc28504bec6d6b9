#include "tests/unit/unit.h"

#include "convert/arch/x86_64/decode.h"
#include "convert/runtime/jvm/architecture.h"

enum { CODE_AT = 0x1000, STACK_AT = 0x8000, STACK_WORDS = 16 };

#define CODE(text) ((struct machine_code){CODE_AT, (const uint8_t *)(text), sizeof(text) - 1})

TEST(instruction_lengths_are_right)
{
	const struct machine_code cases[] = {
		CODE("\x55"),                                     /* push rbp */
		CODE("\x48\x81\xec\x18\x00\x00\x00"),             /* sub rsp, 24 */
		CODE("\x89\x84\x24\x00\xc0\xfe\xff"),             /* mov [rsp-0x14000], eax */
		CODE("\x49\xba\x01\x02\x03\x04\x05\x06\x07\x08"), /* movabs r10, ... */
		CODE("\x66\xc7\x40\x0c\x01\x00"),                 /* mov word [rax+12], 1 */
		CODE("\x66\x66\x0f\x1f\x84\x00\x00\x00\x00\x00"), /* a long nop */
		CODE("\x85\x05\x00\x01\x00\x00"),                 /* test [rip+256], eax */
		CODE("\xf7\xc1\xff\x00\x00\x00"),                 /* test ecx, 255 */
		CODE("\xf7\xd8"),                                 /* neg eax */
		CODE("\xf0\x48\x0f\xb1\x1e"),                     /* lock cmpxchg [rsi], rbx */
		CODE("\x66\x0f\x3a\x0f\xc1\x08"),                 /* palignr xmm0, xmm1, 8 */
		CODE("\xc5\xf8\x77"),                             /* vzeroupper */
		CODE("\xc5\xf9\x70\xc1\x1b"),                     /* vpshufd xmm0, xmm1, 27 */
		CODE("\xc4\xe3\x7d\x39\x04\x24\x01"),             /* vextracti128 [rsp], ymm0, 1 */
		CODE("\x62\xf1\xfe\x48\x7f\x44\x24\x01"),         /* vmovdqu64 [rsp+64], zmm0 */
		CODE("\xf3\x0f\x1e\xfa"),                         /* endbr64 */
	};
	for (size_t i = 0; i < ARRAY_SIZE(cases); i++) {
		struct machine_code cut = {CODE_AT, cases[i].bytes, cases[i].size - 1};
		assert_int_equal(x86_decode(&cases[i], CODE_AT).length, cases[i].size);
		assert_int_equal(x86_decode(&cut, CODE_AT).action, X86_STOP);
	}
}

/* Word N of the stack holds 100 + N. */
static bool read_numbered_stack(void *context, uint64_t address, void *target, size_t size)
{
	uint64_t word = (address - STACK_AT) / WORD_SIZE, value = 100 + word;
	memcpy(target, &value, size);
	return word < STACK_WORDS;
}

static bool keep_caller(void *context, const struct way_out *way)
{
	*(struct registers *)context = *way->registers;
	registers_set(context, REGISTER_PC, way->target);
	return way->kind == WAY_RETURN || way->kind == WAY_INDIRECT_JUMP;
}

static const uint64_t first_fp = STACK_AT + 4 * WORD_SIZE;

static void assert_caller(struct machine_code code, uint64_t pc, uint64_t words_popped, uint64_t fp)
{
	struct registers start = {0}, caller = {0};
	registers_set(&start, REGISTER_PC, CODE_AT);
	registers_set(&start, REGISTER_SP, STACK_AT);
	registers_set(&start, REGISTER_FP, first_fp);
	struct run_ahead run = {code, &(struct memory){read_numbered_stack}, .accept = keep_caller,
	                        .context = &caller};
	assert_int_equal(x86_run_ahead(&run, &start), pc != 0);
	if (!pc)
		return;
	assert_int_equal(registers_get(&caller, REGISTER_PC), pc);
	assert_int_equal(registers_get(&caller, REGISTER_SP), STACK_AT + words_popped * WORD_SIZE);
	assert_int_equal(registers_get(&caller, REGISTER_FP), fp);
}

TEST(an_epilogue_gives_the_caller)
{
	/* add rsp, 16; pop rbp; ret */
	assert_caller(CODE("\x48\x83\xc4\x10\x5d\xc3"), 103, 4, 102);
	/* leave; ret 16 */
	assert_caller(CODE("\xc9\xc2\x10\x00"), 105, 8, 104);
}

TEST(a_prologue_is_run_through_its_whole_function)
{
	/* push rbp; mov rbp, rsp; and rsp, -32; call somewhere; leave; ret */
	assert_caller(CODE("\x55\x48\x89\xe5\x48\x83\xe4\xe0\xe8\x00\x10\x00\x00\xc9\xc3"), 100, 1, first_fp);
}

TEST(a_return_address_is_followed_through_a_register)
{
	/* pop rax; lea rsp, [rsp+24]; jmp rax */
	assert_caller(CODE("\x58\x48\x8d\x64\x24\x18\xff\xe0"), 100, 4, first_fp);
}

TEST(a_loop_is_left_by_its_branch_and_an_endless_one_is_given_up)
{
	/* top: je out; jmp top; out: ret */
	assert_caller(CODE("\x74\x02\xeb\xfc\xc3"), 100, 1, first_fp);
	assert_caller(CODE("\xeb\xfe"), 0, 0, 0);
}

TEST(a_removed_frame_is_recognised_only_up_to_the_jump)
{
	/* leave; pop r13; mov rsp, rbx; jmp r13; nop */
	struct machine_code code = CODE("\xc9\x41\x5d\x48\x8b\xe3\x41\xff\xe5\x90");
	assert_false(hotspot_x86_64.has_left_frame(&code, CODE_AT));
	assert_true(hotspot_x86_64.has_left_frame(&code, CODE_AT + 1));
	assert_true(hotspot_x86_64.has_left_frame(&code, CODE_AT + 6));
	assert_false(hotspot_x86_64.has_left_frame(&code, CODE_AT + 9));
}

int main(void)
{
	const struct CMUnitTest tests[] = {
		cmocka_unit_test(instruction_lengths_are_right),
		cmocka_unit_test(an_epilogue_gives_the_caller),
		cmocka_unit_test(a_prologue_is_run_through_its_whole_function),
		cmocka_unit_test(a_return_address_is_followed_through_a_register),
		cmocka_unit_test(a_loop_is_left_by_its_branch_and_an_endless_one_is_given_up),
		cmocka_unit_test(a_removed_frame_is_recognised_only_up_to_the_jump),
	};
	return cmocka_run_group_tests(tests, NULL, NULL);
}
