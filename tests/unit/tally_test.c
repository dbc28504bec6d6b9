/* Weights, and their tallies by function, line, tier, runtime and thread. */
#include "tests/unit/made_up_profile.h"

#include "convert/analysis/tally.h"

struct counted {
	struct profile profile;
	struct tally tally;
};

static void counted_free(struct counted *counted)
{
	tally_free(&counted->tally);
	profile_free(&counted->profile);
}

#define AUTO_COUNTED CLEANUP(counted_free) struct counted

static struct counted count(const struct samples *samples)
{
	struct counted counted = {0};
	add_side(&counted.profile, samples);
	tally_count(&counted.tally, &counted.profile, 0, 0);
	return counted;
}

static const struct function_count *function(const struct counted *counted, const char *label)
{
	return &counted->tally.functions.items[function_named(&counted->profile, label)];
}

static struct line_count line(const struct counted *counted, uint32_t number)
{
	vector_each (each, &counted->tally.lines)
		if (each->line == number)
			return *each;
	fail_msg("there is no line %u", number);
	return (struct line_count){0};
}

#define assert_samples(weight, samples) assert_int_equal(weight, (uint64_t)(samples)*PERIOD)

TEST(a_sum_knows_whether_its_samples_weigh_the_same)
{
	struct sample_sum sum = {0};
	sum_add_sample(&sum, &(struct sample){.weight = 10, .count = 1});
	sum_add_sample(&sum, &(struct sample){.weight = 10, .count = 1});
	assert_true(sum.has_periods && !sum.is_uneven);
	sum_add_sample(&sum, &(struct sample){.weight = 40, .count = 1});
	assert_true(sum.is_uneven && sum.samples == 3 && sum.weight == 60 && sum.squares == 1800);
}

TEST(a_sample_without_a_period_weighs_one)
{
	struct sample_sum sum = {0};
	sum_add_sample(&sum, &(struct sample){.count = 12});
	sum_add_sample(&sum, &(struct sample){.count = 3});
	assert_true(!sum.has_periods && !sum.is_uneven && sum.samples == 15 && sum.weight == 15 &&
	            sum.squares == 15);
}

TEST(time_that_the_kernel_accounted_adds_weight_and_no_variance)
{
	AUTO_COUNTED counted = count(
		SAMPLES({1, {JAVA("a.f", 1)}, .weight = 3}, {1, {NATIVE("[unsampled]", "")}, .weight = 100}));
	assert_true(counted.tally.all.weight == 103 && counted.tally.all.squares == 9);
}

TEST(weights_saturate_rather_than_wrap)
{
	struct sample_sum sum = {1, UINT64_MAX - 1};
	sum_add(&sum, &(struct sample_sum){1, 5});
	assert_int_equal(sum.weight, UINT64_MAX);
	assert_int_equal(weight_in_whole_samples(UINT64_MAX, &sum), 2);
}

TEST(a_weight_is_shown_as_a_share_or_in_samples_of_the_mean_weight)
{
	const struct sample_sum all = {4, 400}, none = {0};
	assert_true(weight_percent(150, &all) == 37.5 && weight_in_samples(150, &all) == 1.5);
	assert_int_equal(weight_in_whole_samples(149, &all), 1);
	assert_int_equal(weight_in_whole_samples(150, &all), 2);
	assert_true(weight_percent(0, &none) == 0 && weight_in_samples(0, &none) == 0);
}

TEST(a_sample_counts_once_for_a_function_or_line_however_often_it_recurs)
{
	AUTO_COUNTED counted =
		count(SAMPLES({3, {JAVA("a.f", 1), JAVA("a.g", 2), JAVA("a.f", 1), JAVA("a.f", 3)}},
	                      {2, {JAVA("a.f", 1), JAVA("a.g", 2)}}));
	assert_samples(function(&counted, "a.f")->total, 5);
	assert_samples(function(&counted, "a.f")->self, 3);
	assert_samples(function(&counted, "a.g")->self, 2);
	assert_samples(line(&counted, 1).total, 5);
	assert_samples(line(&counted, 1).self, 0);
	assert_samples(line(&counted, 3).self, 3);
}

TEST(the_users_code_answers_for_the_libraries_and_the_kernel_that_it_calls)
{
	AUTO_COUNTED counted = count(
		SAMPLES({4,
	                 {JAVA("a.main", 1), JAVA("a.f", 2), JAVA("java.io.write", 3),
	                  FRAME("write", "native", "compiled", AT("write.c", 4) FIELD("module", "libc.so.6")),
	                  KERNEL("sys_write")}}));
	assert_samples(function(&counted, "a.f")->own, 4);
	assert_samples(function(&counted, "a.main")->own + function(&counted, "java.io.write")->own, 0);
	assert_samples(line(&counted, 2).own, 4);
	assert_samples(line(&counted, 3).called, 4);
	assert_samples(line(&counted, 4).called, 0);
	assert_samples(counted.tally.runtimes[RUNTIME_KERNEL].weight, 4);
}

#define OWN_C(name, line) FRAME(name, "native", "compiled", AT("/app/a.c", line) FIELD("module", "a.so"))

TEST(native_code_is_the_users_own_only_where_no_managed_code_of_theirs_calls_it)
{
	AUTO_COUNTED counted = count(
		SAMPLES({3, {JAVA("a.f", 1), OWN_C("hash", 2)}}, {2, {OWN_C("main", 3), OWN_C("hash", 2)}}));
	assert_samples(function(&counted, "a.f")->own, 3);
	assert_samples(function(&counted, "hash")->own, 2);
}

TEST(tiers_are_listed_from_the_heaviest_and_inferred_frames_are_counted_apart)
{
	AUTO_COUNTED counted = count(
		SAMPLES({2, {FRAME("a.f", "jvm", "interpreted", AT("A.java", 1) ",\"approximate\":true")}},
	                {1, {JAVA("a.f", 1)}}, {2, {JAVA("a.f", 2)}}));
	const struct function_count *f = function(&counted, "a.f");
	assert_int_equal(f->tiers.count, 2);
	assert_string_equal(profile_text(&counted.profile, f->tiers.items[0].tier), "c2");
	assert_samples(f->tiers.items[0].weight, 3);
	assert_samples(f->interpreted, 2);
	assert_samples(f->approximate_self, 2);
	struct line_count first = line(&counted, 1), second = line(&counted, 2);
	assert_true(line_is_mostly_inferred(&first) && !line_is_mostly_inferred(&second));
}

TEST(functions_on_one_line_are_joined_under_the_hottest)
{
	AUTO_COUNTED counted = count(SAMPLES({1, {JAVA("a.f", 1)}}, {3, {JAVA("a.lambda", 1)}}));
	assert_int_equal(counted.tally.whole_lines.count, 1);
	assert_int_equal(counted.tally.whole_lines.items->function,
	                 function_named(&counted.profile, "a.lambda"));
	assert_samples(counted.tally.whole_lines.items->own, 4);
}

TEST(the_weights_of_different_events_are_never_added_up)
{
	AUTO_COUNTED counted = count(SAMPLES({2, {JAVA("a.f", 1)}, .event = "page-faults"},
	                                     {3, {JAVA("a.f", 1)}}, {1, {JAVA("a.f", 1)}, .tid = 8}));
	assert_samples(counted.tally.all.weight, 4);
	assert_int_equal(counted.tally.samples_of_other_events, 2);
	const unsigned by_track[] = {0, 3, 1};
	for (size_t i = 0; i < ARRAY_SIZE(by_track); i++)
		assert_samples(counted.tally.tracks.items[i].weight, by_track[i]);
}

TEST(truncated_and_empty_stacks_get_a_label)
{
	AUTO_COUNTED counted = count(SAMPLES({2, {JAVA("a.f", 1)}, .end = "truncated"}, {1}));
	assert_samples(function(&counted, "[truncated]")->total, 2);
	assert_samples(function(&counted, "[unknown]")->self, 1);
}

static bool is_stuck(const struct samples *samples)
{
	AUTO_COUNTED counted = count(samples);
	return tally_is_stuck(&counted.tally, &counted.profile, function(&counted, "f"));
}

#define RUNNING(runtime, kind)                             \
	{                                                  \
		FRAME("f", runtime, kind, AT("/app/a", 1)) \
	}

TEST(a_function_is_stuck_if_it_is_hot_and_mostly_interpreted)
{
	assert_true(is_stuck(SAMPLES({10, RUNNING("jvm", "interpreted")}, {9, RUNNING("jvm", "compiled")})));
	assert_false(
		is_stuck(SAMPLES({10, RUNNING("jvm", "interpreted")}, {10, RUNNING("jvm", "compiled")})));
	assert_false(is_stuck(SAMPLES({9, RUNNING("jvm", "interpreted")})));
	assert_false(is_stuck(SAMPLES({10, RUNNING("jvm", "interpreted")}, {1000, {JAVA("a.g", 2)}})));
}

TEST(a_ruby_function_is_stuck_only_beside_a_compiler_and_if_nearly_all_interpreted)
{
	assert_false(is_stuck(SAMPLES({20, RUNNING("ruby", "interpreted")})));
	assert_true(
		is_stuck(SAMPLES({20, RUNNING("ruby", "interpreted")}, {1, RUNNING("ruby", "compiled")})));
	assert_false(
		is_stuck(SAMPLES({20, RUNNING("ruby", "interpreted")}, {5, RUNNING("ruby", "compiled")})));
}

int main(void)
{
	const struct CMUnitTest tests[] = {
		IN_SCRATCH_FOLDER(a_sum_knows_whether_its_samples_weigh_the_same),
		IN_SCRATCH_FOLDER(a_sample_without_a_period_weighs_one),
		IN_SCRATCH_FOLDER(time_that_the_kernel_accounted_adds_weight_and_no_variance),
		IN_SCRATCH_FOLDER(weights_saturate_rather_than_wrap),
		IN_SCRATCH_FOLDER(a_weight_is_shown_as_a_share_or_in_samples_of_the_mean_weight),
		IN_SCRATCH_FOLDER(a_sample_counts_once_for_a_function_or_line_however_often_it_recurs),
		IN_SCRATCH_FOLDER(the_users_code_answers_for_the_libraries_and_the_kernel_that_it_calls),
		IN_SCRATCH_FOLDER(native_code_is_the_users_own_only_where_no_managed_code_of_theirs_calls_it),
		IN_SCRATCH_FOLDER(tiers_are_listed_from_the_heaviest_and_inferred_frames_are_counted_apart),
		IN_SCRATCH_FOLDER(functions_on_one_line_are_joined_under_the_hottest),
		IN_SCRATCH_FOLDER(the_weights_of_different_events_are_never_added_up),
		IN_SCRATCH_FOLDER(truncated_and_empty_stacks_get_a_label),
		IN_SCRATCH_FOLDER(a_function_is_stuck_if_it_is_hot_and_mostly_interpreted),
		IN_SCRATCH_FOLDER(
			a_ruby_function_is_stuck_only_beside_a_compiler_and_if_nearly_all_interpreted),
	};
	return cmocka_run_group_tests(tests, NULL, NULL);
}
