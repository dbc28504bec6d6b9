#include "tests/unit/made_up_profile.h"

#include <math.h>

#include "common/base/text.h"
#include "convert/analysis/comparison.h"

#define PARSE                      \
	{                          \
		JAVA("a.parse", 1) \
	}
#define TOTAL                      \
	{                          \
		JAVA("a.total", 2) \
	}

static struct profile profile;
static struct comparison comparison;

static struct error *compare(const struct samples *before, const struct samples *after, bool is_absolute)
{
	comparison_free(&comparison);
	profile_free(&profile);
	profile = (struct profile){0};
	add_side(&profile, before);
	add_side(&profile, after);
	return compare_sides(&comparison, &profile, is_absolute);
}

static struct change change_of(const char *label)
{
	vector_each (change, &comparison.self)
		if (text_equal(profile_text(&profile, profile.functions.items[change->function].label),
		               label))
			return *change;
	fail_msg("%s is not among the changes", label);
	return (struct change){0};
}

#define assert_near(a, b) assert_float_equal(a, b, 0.001)

TEST(shares_are_compared_whatever_the_length_of_the_runs)
{
	assert_null(
		compare(SAMPLES({200, PARSE}, {800, TOTAL}), SAMPLES({400, PARSE}, {1600, TOTAL}), false));
	assert_near(change_of("a.parse").percent[AFTER], 20);
	assert_near(change_of("a.parse").growth, 0);
	assert_null(comparison_growth_above(&comparison, 0));
}

TEST(an_absolute_comparison_is_in_percent_of_the_earlier_time)
{
	assert_null(compare(SAMPLES({200, PARSE}, {800, TOTAL}),
	                    SAMPLES({400, PARSE, .weight = 2 * PERIOD}, {400, TOTAL, .weight = 2 * PERIOD}),
	                    true));
	assert_near(change_of("a.parse").growth, 60);
	assert_near(change_of("a.total").growth, 0);
	assert_true(change_of("a.parse").is_real && !change_of("a.total").is_real);
}

TEST(the_noise_is_that_of_two_proportions_with_a_burst_the_drift_and_one_sample)
{
	assert_null(compare(SAMPLES({200, PARSE}, {800, TOTAL}), SAMPLES({300, PARSE}, {700, TOTAL}), false));
	double share = 0.25, standard_error = 100 * sqrt(share * (1 - share) * 2 / 1000);
	double burst = 100 * 0.1 / 5, drift = 0.1 * (1 - share) * 100 * share, one_sample = 0.1;
	assert_near(change_of("a.parse").noise, hypot(4 * standard_error, burst) + drift + one_sample);
}

TEST(the_same_change_is_noise_in_few_samples_and_real_in_many)
{
	assert_null(compare(SAMPLES({10, PARSE}, {40, TOTAL}), SAMPLES({20, PARSE}, {30, TOTAL}), false));
	assert_false(change_of("a.parse").is_real);
	assert_null(compare(SAMPLES({200, PARSE}, {800, TOTAL}), SAMPLES({400, PARSE}, {600, TOTAL}), false));
	assert_true(change_of("a.parse").is_real);
	assert_int_equal(comparison_growth_above(&comparison, 19)->function, change_of("a.parse").function);
	assert_null(comparison_growth_above(&comparison, 21));
}

TEST(a_few_heavy_samples_prove_less_than_many_light_ones)
{
	assert_null(compare(SAMPLES({1000, TOTAL}), SAMPLES({2, PARSE, .weight = 100 * PERIOD}, {800, TOTAL}),
	                    false));
	assert_near(change_of("a.parse").growth, 20);
	assert_false(change_of("a.parse").is_real);
}

TEST(real_growth_is_listed_first_then_real_shrinking_then_noise)
{
	assert_null(compare(
		SAMPLES({100, {JAVA("a.ship", 3)}}, {800, TOTAL}, {100, PARSE}),
		SAMPLES({110, {JAVA("a.ship", 3)}}, {490, TOTAL}, {100, PARSE}, {300, {JAVA("a.parse", 9)}}),
		false));
	const char *const order[] = {"a.parse", "a.total", "a.ship"};
	assert_int_equal(comparison.self.count, ARRAY_SIZE(order));
	for (size_t i = 0; i < ARRAY_SIZE(order); i++)
		assert_int_equal(comparison.self.items[i].function, change_of(order[i]).function);
	assert_int_equal(change_of("a.parse").line->line, 9);
}

#define SCRIPT(name, file, start)                                                        \
	{                                                                                \
		FRAME(name, "v8", "compiled", AT(file, start) ",\"start_line\":" #start) \
	}

TEST(a_function_that_an_edit_or_a_new_folder_has_moved_is_still_the_same)
{
	assert_null(compare(SAMPLES({100, SCRIPT("f", "/old/a.js", 10)}),
	                    SAMPLES({100, SCRIPT("f", "/new/a.js", 14)}), false));
	assert_int_equal(comparison.self.count, 1);
	assert_near(comparison.self.items->growth, 0);
}

#define ANONYMOUS(start) SCRIPT("(anonymous)", "/a.js", start)

TEST(anonymous_functions_stay_apart_when_their_lines_move_onto_each_other)
{
	const struct samples *before = SAMPLES({900, ANONYMOUS(1)}, {100, ANONYMOUS(5)});
	assert_null(compare(before, SAMPLES({900, ANONYMOUS(5)}, {400, ANONYMOUS(9)}), true));
	assert_int_equal(comparison.self.count, 2);
	assert_near(change_of("(anonymous) a.js:5").growth, 0);
	assert_near(change_of("(anonymous) a.js:9").growth, 30);
}

TEST(an_anonymous_function_that_is_gone_leaves_the_others_alone)
{
	assert_null(compare(SAMPLES({300, ANONYMOUS(1)}, {400, ANONYMOUS(5)}, {300, ANONYMOUS(9)}),
	                    SAMPLES({300, ANONYMOUS(1)}, {300, ANONYMOUS(9)}), true));
	assert_near(change_of("(anonymous) a.js:1").growth, 0);
	assert_near(change_of("(anonymous) a.js:5").growth, -40);
	assert_near(change_of("(anonymous) a.js:9").growth, 0);
}

TEST(only_alike_events_are_compared)
{
	assert_null(compare(SAMPLES({1, PARSE}), SAMPLES({1, PARSE, .event = "task-clock"}), false));
	assert_null(compare(SAMPLES({1, PARSE, .event = "cycles"}), SAMPLES({1, PARSE, .event = "cycles:u"}),
	                    false));
	struct error *error =
		compare(SAMPLES({1, PARSE}), SAMPLES({1, PARSE, .event = "page-faults"}), false);
	assert_non_null(error);
	assert_string_equal(error->cause, "the profiles are of different events, cpu-clock and page-faults");
	error_free(error);
}

int main(void)
{
	const struct CMUnitTest tests[] = {
		IN_SCRATCH_FOLDER(shares_are_compared_whatever_the_length_of_the_runs),
		IN_SCRATCH_FOLDER(an_absolute_comparison_is_in_percent_of_the_earlier_time),
		IN_SCRATCH_FOLDER(the_noise_is_that_of_two_proportions_with_a_burst_the_drift_and_one_sample),
		IN_SCRATCH_FOLDER(the_same_change_is_noise_in_few_samples_and_real_in_many),
		IN_SCRATCH_FOLDER(a_few_heavy_samples_prove_less_than_many_light_ones),
		IN_SCRATCH_FOLDER(real_growth_is_listed_first_then_real_shrinking_then_noise),
		IN_SCRATCH_FOLDER(a_function_that_an_edit_or_a_new_folder_has_moved_is_still_the_same),
		IN_SCRATCH_FOLDER(anonymous_functions_stay_apart_when_their_lines_move_onto_each_other),
		IN_SCRATCH_FOLDER(an_anonymous_function_that_is_gone_leaves_the_others_alone),
		IN_SCRATCH_FOLDER(only_alike_events_are_compared),
	};
	return cmocka_run_group_tests(tests, NULL, NULL);
}
