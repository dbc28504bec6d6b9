#include "tests/unit/unit.h"

#include "convert/arch/aarch64/decode.h"
#include "convert/arch/frame_rules.h"
#include "convert/runtime/jvm/architecture.h"

enum { CODE_AT = 0x10000, STACK_AT = 0x800000, STACK_WORDS = 64, LINK = 0x777000 };

#define CODE(...)                                                                         \
	((struct machine_code){CODE_AT, (const uint8_t *)(const uint32_t[]){__VA_ARGS__}, \
	                       sizeof((uint32_t[]){__VA_ARGS__})})

/* The first is `stp x29, x30, [sp, #-16]!`, and the third `ldp x29, x30, [sp], #16`. */
static const uint32_t push_record = 0xa9bf7bfd, set_fp = 0x910003fd, pop_record = 0xa8c17bfd,
		      sp_from_fp = 0x910003bf, call_far = 0x94001000, jump_far = 0x14001000, ret = 0xd65f03c0;

static const uint64_t first_fp = STACK_AT + 4 * WORD_SIZE;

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
	registers_set(context, REGISTER_PC,
	              way->kind == WAY_RETURN ? way->target : registers_get(context, A64_LR));
	return way->kind != WAY_CALL;
}

static struct registers caller_from(struct machine_code code, uint64_t offset, uint64_t link)
{
	struct registers start = {0}, caller = {0};
	registers_set(&start, A64_PC, CODE_AT + offset);
	registers_set(&start, A64_SP, STACK_AT);
	registers_set(&start, A64_FP, first_fp);
	registers_set(&start, A64_LR, link);
	a64_run_ahead(
		&(struct run_ahead){code, &(struct memory){read_numbered_stack}, 0, keep_caller, &caller},
		&start);
	return caller;
}

static void assert_caller(struct machine_code code, uint64_t pc, uint64_t words_popped, uint64_t fp)
{
	struct registers caller = caller_from(code, 0, LINK);
	assert_int_equal(registers_get(&caller, A64_PC), pc);
	assert_int_equal(registers_get(&caller, A64_SP), STACK_AT + words_popped * WORD_SIZE);
	assert_int_equal(registers_get(&caller, A64_FP), fp);
}

TEST(a_leaf_returns_through_the_link_register)
{
	assert_caller(CODE(0x8b010000 /* add x0, x0, x1 */, ret), LINK, 0, first_fp);
}

TEST(an_epilogue_gives_the_caller)
{
	assert_caller(CODE(0xa9427bfd /* ldp x29, x30, [sp, #32] */, 0x9100c3ff /* add sp, sp, #48 */, ret),
	              105, 6, 104);
	assert_caller(CODE(sp_from_fp, pop_record, ret), 105, 6, 104);
}

TEST(a_prologue_is_run_through_its_whole_function)
{
	assert_caller(CODE(push_record, set_fp, 0x6dbf27e8 /* stp d8, d9, [sp, #-16]! */, call_far,
	                   sp_from_fp, pop_record, ret),
	              LINK, 0, first_fp);
}

TEST(the_stack_pointer_is_followed_through_constants_masks_and_vectors)
{
	/* mov x9, #24; add x8, sp, x9; and sp, x8, #-16; ld1 {v0.1d-v3.1d}, [sp], #32 */
	assert_caller(CODE(0xd2800309, 0x8b2963e8, 0x927ced1f, 0x0cdf2fe0, ret), LINK, 6, first_fp);
}

TEST(a_signature_is_taken_off_a_return_address)
{
	struct registers caller = caller_from(CODE(0xd65f0bff /* retaa */), 0, 0x0023000000000000 | LINK);
	assert_int_equal(registers_get(&caller, A64_PC), LINK);
}

TEST(the_link_register_of_a_call_that_has_returned_is_no_caller)
{
	struct registers caller = caller_from(CODE(call_far, jump_far), 4, CODE_AT + 4);
	assert_int_equal(registers_get(&caller, A64_PC), 0);
	assert_caller(CODE(jump_far), LINK, 0, first_fp);
}

TEST(a_frames_size_is_told_from_its_prologue)
{
	uint64_t distance;
	assert_true(measure_frame(architecture_by_elf_machine(EM_AARCH64),
	                          &CODE(push_record, set_fp, 0xd10083ff /* sub sp, sp, #32 */, call_far),
	                          &distance));
	assert_int_equal(distance, 32);
}

TEST(the_interpreters_frame_is_gone_only_once_its_callers_stack_pointer_follows)
{
	struct machine_code returns =
		CODE(sp_from_fp, pop_record, 0x927cee9f /* and sp, x20, #-16 */, ret, ret);
	assert_false(hotspot_aarch64.has_left_frame(&returns, CODE_AT));
	assert_true(hotspot_aarch64.has_left_frame(&returns, CODE_AT + 4));
	assert_true(hotspot_aarch64.has_left_frame(&returns, CODE_AT + 12));
	assert_false(hotspot_aarch64.has_left_frame(&returns, CODE_AT + 16));
	assert_false(hotspot_aarch64.has_left_frame(&CODE(sp_from_fp, pop_record, call_far), CODE_AT + 8));
}

int main(void)
{
	const struct CMUnitTest tests[] = {
		cmocka_unit_test(a_leaf_returns_through_the_link_register),
		cmocka_unit_test(an_epilogue_gives_the_caller),
		cmocka_unit_test(a_prologue_is_run_through_its_whole_function),
		cmocka_unit_test(the_stack_pointer_is_followed_through_constants_masks_and_vectors),
		cmocka_unit_test(a_signature_is_taken_off_a_return_address),
		cmocka_unit_test(the_link_register_of_a_call_that_has_returned_is_no_caller),
		cmocka_unit_test(a_frames_size_is_told_from_its_prologue),
		cmocka_unit_test(the_interpreters_frame_is_gone_only_once_its_callers_stack_pointer_follows),
	};
	return cmocka_run_group_tests(tests, NULL, NULL);
}
