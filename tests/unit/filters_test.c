/* Selection, which chooses samples, and shaping, which chooses and renames their frames. */
#include "tests/unit/made_up_profile.h"

static const struct samples *const shop =
	SAMPLES({1, {JAVA("main", 1), JAVA("total", 2)}},
                {1, {JAVA("main", 1), JAVA("lambda$run$0", 3)}, .tid = 8, .thread = "worker-1"},
                {1, {JAVA("ship", 4)}, .tid = 9, .thread = "C2 CompilerThre", .event = "cycles:u"},
                {1, {NATIVE("deflate", "libz.so")}, .pid = 10, .thread = "gzip", .event = "cycles-t"});

/* What the last input had left out, or why it failed. */
static char *account;

/* Frees what the options hold. */
static const char *filtered(const struct samples *samples, struct input_options *options)
{
	CLEANUP(input_close) struct input input;
	assert_null(input_open(&input, store_samples(samples), options));
	const char *stacks = list_stacks(&input);
	struct error *error = input_finish(&input);
	free(account);
	account = error ? error_into_text(error) : selection_describe(&input.selection);
	input_options_free(options);
	*options = (struct input_options){0};
	return stacks;
}

static const char *shaped(struct shaping_options shaping, const struct samples *samples)
{
	return filtered(samples, &(struct input_options){.shaping = shaping});
}

TEST(without_filters_every_sample_passes)
{
	assert_string_equal(filtered(shop, &(struct input_options){0}),
	                    "main;total\nmain;lambda$run$0\nship\ndeflate");
	assert_null(account);
}

TEST(a_thread_is_chosen_by_id_wildcard_or_a_name_that_the_kernel_has_cut)
{
	struct input_options options = {0};
	vector_push(&options.selection.threads, "work*");
	vector_push(&options.selection.tids, 10);
	assert_string_equal(filtered(shop, &options), "main;lambda$run$0\ndeflate");
	vector_push(&options.selection.threads, "C2 CompilerThread0");
	vector_push(&options.selection.threads, "mainly");
	assert_string_equal(filtered(shop, &options), "ship");
}

TEST(an_event_is_chosen_whatever_its_modifiers)
{
	struct input_options options = {0};
	vector_push(&options.selection.events, "cycles");
	assert_string_equal(filtered(shop, &options), "ship");
}

TEST(a_range_of_time_counts_from_the_first_sample_and_leaves_out_its_end)
{
	struct input_options options = {.selection = {.from = PERIOD, .to = 3 * PERIOD}};
	assert_string_equal(filtered(shop, &options), "main;lambda$run$0\nship");
	options.selection.from = 2 * PERIOD;
	vector_push(&options.selection.pids, 10);
	assert_string_equal(filtered(shop, &options), "deflate");
}

TEST(a_pattern_matches_any_frame_as_text_or_as_an_expression_and_excluding_wins)
{
	struct input_options options = {0};
	assert_null(patterns_add(&options.selection.includes, "^(main|ship)$"));
	assert_null(patterns_add(&options.selection.excludes, "lambda$run"));
	assert_string_equal(filtered(shop, &options), "main;total\nship");
	assert_string_equal(account, "the filters left out 2 of 4 samples: 1 by --include, 1 by --exclude");
}

TEST(filters_that_keep_nothing_fail_and_name_the_choices)
{
	struct input_options options = {0};
	vector_push(&options.selection.pids, 7);
	vector_push(&options.selection.threads, "idle");
	assert_string_equal(filtered(shop, &options), "");
	assert_string_equal(
		account, "samples.jsonl: the filters left out 4 of 4 samples: 1 by --pid (they are of 10), "
			 "3 by --thread (they are of main, worker-1, C2 CompilerThre)");
}

static const struct samples *const java =
	SAMPLES({1,
                 {NATIVE("JavaCalls::call_helper", "libjvm.so"), FRAME("call_stub", "jvm", "stub", ""),
                  JAVA("main", 1), FRAME("arraycopy", "jvm", "stub", ""), KERNEL("fault")}});

#define RUBY(name) FRAME(name, "ruby", "interpreted", AT("/app/a.rb", 5))
#define LIBRUBY(name) NATIVE(name, "libruby.so.3.4")

static const struct samples *const ruby =
	SAMPLES({1,
                 {LIBRUBY("ruby_run_node"), LIBRUBY("rb_vm_exec"), RUBY("each"), LIBRUBY("rb_ary_each"),
                  RUBY("block"), LIBRUBY("vm_sendish"), LIBRUBY("rb_str_concat")}});

TEST(plumbing_is_shown_marked_or_folded_away)
{
	assert_string_equal(shaped((struct shaping_options){PLUMBING_SHOWN}, java),
	                    "JavaCalls::call_helper;call_stub;main;arraycopy;fault");
	assert_string_equal(shaped((struct shaping_options){PLUMBING_MARKED}, java),
	                    "(JavaCalls::call_helper);(call_stub);main;arraycopy;fault");
	assert_string_equal(shaped((struct shaping_options){PLUMBING_FOLDED}, java), "main;arraycopy;fault");
}

TEST(rubys_c_functions_are_plumbing_only_between_its_frames)
{
	assert_string_equal(shaped((struct shaping_options){PLUMBING_FOLDED}, ruby),
	                    "ruby_run_node;each;block;rb_str_concat");
}

TEST(plumbing_may_be_folded_in_rubys_stacks_alone)
{
	struct shaping_options options = {PLUMBING_FOLDED_IN_SIDE_STACKS};
	assert_string_equal(shaped(options, ruby), "ruby_run_node;each;block;rb_str_concat");
	assert_string_equal(shaped(options, java), "JavaCalls::call_helper;call_stub;main;arraycopy;fault");
}

TEST(a_run_of_unnamed_frames_of_one_file_folds_into_one)
{
	const struct samples *stripped = SAMPLES(
		{1, {NATIVE("", "a.so"), NATIVE("", "a.so"), NATIVE("", "b.so"), NATIVE("f", "b.so")}});
	assert_string_equal(shaped((struct shaping_options){PLUMBING_MARKED}, stripped),
	                    "[unknown];([unknown]);[unknown];f");
}

TEST(shaping_never_leaves_a_stack_empty)
{
	const struct samples *entering =
		SAMPLES({1, {NATIVE("JavaCalls::call", "libjvm.so"), FRAME("call_stub", "jvm", "stub", "")}});
	assert_string_equal(shaped((struct shaping_options){PLUMBING_FOLDED}, entering), "call_stub");
	assert_string_equal(shaped((struct shaping_options){.managed_only = true}, entering),
	                    "[no managed frame]");
}

TEST(managed_frames_are_neither_native_nor_stubs)
{
	assert_string_equal(shaped((struct shaping_options){.managed_only = true}, java), "main");
}

TEST(splitting_puts_lines_and_tiers_into_names)
{
	const struct samples *mixed =
		SAMPLES({1, {RUBY("each"), JAVA("main", 1), NATIVE("write", "libc.so.6")}});
	assert_string_equal(shaped((struct shaping_options){.by_line = true}, mixed),
	                    "each (a.rb:5);main (A.java:1);write");
	assert_string_equal(shaped((struct shaping_options){.by_tier = true}, mixed),
	                    "each [interpreted];main [c2];write");
	assert_string_equal(shaped((struct shaping_options){.by_line = true, .by_tier = true}, mixed),
	                    "each (a.rb:5) [interpreted];main (A.java:1) [c2];write");
}

int main(void)
{
	const struct CMUnitTest tests[] = {
		IN_SCRATCH_FOLDER(without_filters_every_sample_passes),
		IN_SCRATCH_FOLDER(a_thread_is_chosen_by_id_wildcard_or_a_name_that_the_kernel_has_cut),
		IN_SCRATCH_FOLDER(an_event_is_chosen_whatever_its_modifiers),
		IN_SCRATCH_FOLDER(a_range_of_time_counts_from_the_first_sample_and_leaves_out_its_end),
		IN_SCRATCH_FOLDER(a_pattern_matches_any_frame_as_text_or_as_an_expression_and_excluding_wins),
		IN_SCRATCH_FOLDER(filters_that_keep_nothing_fail_and_name_the_choices),
		IN_SCRATCH_FOLDER(plumbing_is_shown_marked_or_folded_away),
		IN_SCRATCH_FOLDER(rubys_c_functions_are_plumbing_only_between_its_frames),
		IN_SCRATCH_FOLDER(plumbing_may_be_folded_in_rubys_stacks_alone),
		IN_SCRATCH_FOLDER(a_run_of_unnamed_frames_of_one_file_folds_into_one),
		IN_SCRATCH_FOLDER(shaping_never_leaves_a_stack_empty),
		IN_SCRATCH_FOLDER(managed_frames_are_neither_native_nor_stubs),
		IN_SCRATCH_FOLDER(splitting_puts_lines_and_tiers_into_names),
	};
	return cmocka_run_group_tests(tests, NULL, NULL);
}
