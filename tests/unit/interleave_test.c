/* Stacks are spelled from the leaf, with a character for each frame:
 *
 *     k     the kernel                  a-c   a Ruby frame, by its line
 *     n     native code                 A-C   one that begins a segment
 *     |     rb_vm_exec                  f     a C function on Ruby's stack
 *     *     generated code */
#include "tests/unit/made_up_process.h"

#include <ctype.h>

#include "convert/unwind/side_stack.h"

struct sampled {
	const char *native, *ruby;
	enum walk_end end;
	bool ruby_is_cut, ruby_is_approximate, library_is_missing, has_no_join;
};

static struct physical_stack merged;

static struct physical_frame native_frame(char letter, uint32_t depth)
{
	if (letter == 'k')
		return (struct physical_frame){.in_kernel = true};
	uint64_t pc = letter == '*' ? GENERATED_AT + depth : address_in(letter == '|' ? VM_EXEC : C_FUNCTION);
	return (struct physical_frame){pc, process_locate(made_up.process, pc), .depth = depth};
}

static struct side_frame ruby_frame(char letter)
{
	return (struct side_frame){.line = letter,
	                           .flags = (isupper(letter) ? JOURNAL_FRAME_BEGINS_SEGMENT : 0) |
	                                    (letter == 'f' ? JOURNAL_FRAME_IS_C_FUNCTION : 0)};
}

static char letter_of(const struct physical_frame *frame)
{
	if (is_side_frame(frame))
		return (char)frame->position;
	if (frame->in_kernel)
		return 'k';
	return frame->pc == address_in(VM_EXEC) ? '|' : frame->place.module ? 'n' : '*';
}

static const char *merge(struct sampled sampled)
{
	static char spelling[64];
	struct side_stack ruby = {.runtime = RUNTIME_RUBY,
	                          .is_cut = sampled.ruby_is_cut,
	                          .is_approximate = sampled.ruby_is_approximate};
	for (const char *letter = sampled.ruby; *letter; letter++)
		vector_push(&ruby.frames, ruby_frame(*letter));
	merged.frames.count = 0;
	merged.end = sampled.end;
	for (const char *letter = sampled.native; *letter; letter++)
		vector_push(&merged.frames, native_frame(*letter, letter - sampled.native));

	CLEANUP(interleaver_free) struct interleaver interleaver = {0};
	uint64_t eval_main = sampled.library_is_missing ? UNMAPPED_AT : start_of(EVAL_MAIN);
	struct side_join join =
		side_join_find(&interleaver, RUNTIME_RUBY, process_locate(made_up.process, eval_main));
	interleave(&interleaver, sampled.has_no_join ? (struct side_join){0} : join, &ruby, &merged);
	vector_free(&ruby.frames);

	for (size_t i = 0; i < merged.frames.count; i++)
		spelling[i] = letter_of(&merged.frames.items[i]);
	spelling[merged.frames.count] = '\0';
	return spelling;
}

#define assert_merged(expected, ...) assert_string_equal(merge((struct sampled){__VA_ARGS__}), expected)

TEST(each_segment_goes_inside_its_entry_into_the_vm)
{
	assert_merged("knabA|nnfcB|n", "kn|nn|n", "abAfcB");
	assert_int_equal(merged.end, END_ROOT);
	vector_each (frame, &merged.frames)
		assert_false(frame->place.approximate);
}

TEST(a_ruby_frame_has_the_depth_of_its_entry)
{
	assert_merged("nA|nB|", "n|n|", "AB");
	const uint32_t depths[] = {0, 1, 1, 2, 3, 3};
	for (size_t i = 0; i < ARRAY_SIZE(depths); i++)
		assert_int_equal(merged.frames.items[i].depth, depths[i]);
}

TEST(an_entry_whose_segment_is_not_pushed_yet_stays_empty)
{
	assert_merged("n|naA|n", "n|n|n", "aA");
}

TEST(a_segment_that_is_not_entered_yet_goes_on_top_but_below_the_kernel)
{
	assert_merged("kAnB|n", "kn|n", "AB");
}

TEST(a_stack_without_a_root_is_matched_from_its_leaf)
{
	assert_merged("nA|nbBC", "n|n", "AbBC", END_TRUNCATED);
	assert_int_equal(merged.end, END_TRUNCATED);
}

TEST(a_cut_ruby_stack_is_matched_from_its_leaf_and_truncates_the_whole)
{
	assert_merged("A|nb|n|", "|n|n|", "Ab", .ruby_is_cut = true);
	assert_int_equal(merged.end, END_TRUNCATED);
}

TEST(c_functions_that_a_thread_begins_with_are_outside_all)
{
	assert_merged("aA|nf", "|n", "aAf");
}

TEST(generated_code_becomes_the_ruby_frame_that_it_runs)
{
	assert_merged("aA|n", "*|n", "aA");
	const struct physical_frame *frames = merged.frames.items;
	assert_true(frames[0].side_flags & JOURNAL_FRAME_IS_COMPILED);
	assert_int_equal(frames[0].pc, GENERATED_AT);
	assert_false(frames[1].side_flags & JOURNAL_FRAME_IS_COMPILED);
}

TEST(the_line_of_generated_code_is_exact_only_while_it_calls_a_method)
{
	assert_merged("aA|", "*|", "aA");
	assert_true(merged.frames.items[0].place.approximate);
	assert_merged("nfaA|", "n*|", "faA");
	const struct physical_frame *frames = merged.frames.items;
	assert_true((frames[1].side_flags & JOURNAL_FRAME_IS_C_FUNCTION) &&
	            !(frames[1].side_flags & JOURNAL_FRAME_IS_COMPILED));
	assert_true((frames[2].side_flags & JOURNAL_FRAME_IS_COMPILED) && !frames[2].place.approximate);
}

TEST(generated_code_stands_inside_the_interpreter_that_entered_it)
{
	assert_merged("aAn|nB|", "*n|n|", "aAB");
}

TEST(generated_code_whose_frame_is_popped_belongs_to_no_outer_segment)
{
	assert_merged("|nB|", "*|n|", "B");
	assert_false(merged.frames.items[2].side_flags & JOURNAL_FRAME_IS_COMPILED);
}

TEST(the_stack_of_another_instant_is_marked_approximate)
{
	assert_merged("naA|", "n|", "aA", .ruby_is_approximate = true);
	vector_each (frame, &merged.frames)
		assert_int_equal(frame->place.approximate, is_side_frame(frame));
}

TEST(without_rubys_library_its_frames_go_outside_the_native_ones)
{
	assert_merged("n|n|aAB", "n|n|", "aAB", .library_is_missing = true);
}

TEST(callers_that_join_nowhere_go_outside_the_root_and_leave_generated_code_alone)
{
	assert_merged("*n*|abc", "*n*|", "abc", .has_no_join = true);
}

TEST(either_stack_may_be_empty)
{
	assert_merged("n*|", "n*|", "");
	assert_merged("aAB", "", "aAB");
}

int main(void)
{
	const struct CMUnitTest tests[] = {
		IN_MADE_UP_PROCESS(each_segment_goes_inside_its_entry_into_the_vm),
		IN_MADE_UP_PROCESS(a_ruby_frame_has_the_depth_of_its_entry),
		IN_MADE_UP_PROCESS(an_entry_whose_segment_is_not_pushed_yet_stays_empty),
		IN_MADE_UP_PROCESS(a_segment_that_is_not_entered_yet_goes_on_top_but_below_the_kernel),
		IN_MADE_UP_PROCESS(a_stack_without_a_root_is_matched_from_its_leaf),
		IN_MADE_UP_PROCESS(a_cut_ruby_stack_is_matched_from_its_leaf_and_truncates_the_whole),
		IN_MADE_UP_PROCESS(c_functions_that_a_thread_begins_with_are_outside_all),
		IN_MADE_UP_PROCESS(generated_code_becomes_the_ruby_frame_that_it_runs),
		IN_MADE_UP_PROCESS(the_line_of_generated_code_is_exact_only_while_it_calls_a_method),
		IN_MADE_UP_PROCESS(generated_code_stands_inside_the_interpreter_that_entered_it),
		IN_MADE_UP_PROCESS(generated_code_whose_frame_is_popped_belongs_to_no_outer_segment),
		IN_MADE_UP_PROCESS(the_stack_of_another_instant_is_marked_approximate),
		IN_MADE_UP_PROCESS(without_rubys_library_its_frames_go_outside_the_native_ones),
		IN_MADE_UP_PROCESS(
			callers_that_join_nowhere_go_outside_the_root_and_leave_generated_code_alone),
		IN_MADE_UP_PROCESS(either_stack_may_be_empty),
	};
	return cmocka_run_group_tests(tests, NULL, NULL);
}
