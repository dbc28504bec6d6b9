#include "convert/analysis/comparison.h"

#include <math.h>

#include "common/base/clock.h"
#include "common/base/text.h"
#include "convert/analysis/alignment.h"
#include "convert/read/perf/stack_marks.h"

/* Times drift more than shares do, since they follow the machine's speed too. */
#define DRIFT_OF_SHARES 0.10
#define DRIFT_OF_TIMES 0.15
/* Chance has a part in the total only as far as filters have chosen among the samples. */
#define STANDARD_ERRORS_OF_CPU_TIME 2.0
#define BURST_SECONDS 0.1
#define LARGEST_BURST_OF_SHARES 3.0
#define LARGEST_BURST_OF_TIMES 10.0
/* For a profile that does not tell its time: that of `jitstack record`. */
#define USUAL_SAMPLES_A_SECOND 199

/* A weight's squares, in the squares of samples of the mean weight. */
static double squares_in_samples(double squares, const struct sample_sum *all)
{
	return squares * pow(weight_in_samples(1, all), 2);
}

/* The test of two proportions, or of two Poisson rates if absolute. The variance of a sum of weights is the
 * sum of their squares, so a few heavy samples prove less than many light ones. One sample of the part's
 * usual weight, its grain, is allowed for the counts being whole numbers. The viewer's `judge` does the same.
 */
static struct change judge(const struct comparison *comparison, const struct sample_sum parts[SIDE_COUNT],
                           double standard_errors)
{
	const double *unit = comparison->percent_per_sample;
	struct change change = {0};
	double both = 0, all = 0, squares = 0, all_squares = 0;
	for (enum side side = 0; side < SIDE_COUNT; side++) {
		const struct sample_sum *whole = &comparison->tallies[side].all;
		double samples = weight_in_samples(parts[side].weight, whole);
		change.weight[side] = parts[side].weight;
		change.percent[side] = samples * unit[side];
		both += samples;
		all += (double)whole->samples;
		squares += squares_in_samples(parts[side].squares, whole);
		all_squares += squares_in_samples(whole->squares, whole);
	}
	double rest = comparison->is_absolute ? 1 : fmax(1 - both / all, 0);
	double grain = both > 0 ? squares / both : 1;
	double variance = rest * rest * squares + pow(1 - rest, 2) * fmax(all_squares - squares, 0);
	double mean = (change.percent[BEFORE] + change.percent[AFTER]) / 2;
	variance *= unit[BEFORE] * unit[AFTER];
	grain *= fmax(unit[BEFORE], unit[AFTER]);
	if (comparison->nominal_grain) {
		grain = comparison->nominal_grain;
		variance = 2 * rest * mean * grain;
	}
	change.growth = change.percent[AFTER] - change.percent[BEFORE];
	change.noise = hypot(standard_errors * sqrt(variance), comparison->burst) +
	               comparison->drift * rest * mean + grain;
	change.is_real = fabs(change.growth) > change.noise;
	return change;
}

struct change comparison_judge(const struct comparison *comparison, const struct sample_sum parts[SIDE_COUNT])
{
	return judge(comparison, parts, NOISE_STANDARD_ERRORS);
}

static int compare_changes(const void *left, const void *right)
{
	const struct change *a = left, *b = right;
	return COMPARE(b->is_real, a->is_real)
	               ?: COMPARE(b->is_real && b->growth > 0, a->is_real && a->growth > 0)
	                          ?: COMPARE(fabs(b->growth), fabs(a->growth)) ?: COMPARE(a->function, b->function);
}

static uint64_t heat(const struct line_count *line, bool is_own)
{
	return !line ? 0 : is_own ? line->own : line->self;
}

static void find_hottest_lines(const struct comparison *comparison, struct change_list *by_function,
                               bool is_own)
{
	for (enum side side = SIDE_COUNT; side-- > 0;) {
		vector_each (line, &comparison->tallies[side].lines) {
			struct change *change = vector_slot(by_function, line->function);
			if ((side == AFTER || !change->weight[AFTER]) &&
			    heat(line, is_own) > heat(change->line, is_own))
				change->line = line;
		}
	}
}

static struct sample_sum part_of(const struct function_count *count, bool is_own)
{
	return (struct sample_sum){.weight = is_own ? count->own : count->self,
	                           .squares = is_own ? count->own_squares : count->self_squares};
}

static bool is_inferred(const struct function_count *count, bool is_own)
{
	return is_own ? is_mostly_inferred(count->approximate_own, count->own)
	              : is_mostly_inferred(count->approximate_self, count->self);
}

/* How much time the samples miss for no known cause is no property of the code. It counts in the total. */
static bool stands_for_missed_time(const struct profile *profile, uint32_t function)
{
	return text_equal(function_title(profile, function), UNSAMPLED_LABEL "]");
}

static struct change_list list_changes(const struct comparison *comparison, bool is_own)
{
	struct change_list list = {0};
	vector_each (before, &comparison->tallies[BEFORE].functions) {
		const struct function_count *after =
			&comparison->tallies[AFTER].functions.items[before->function];
		struct sample_sum parts[] = {part_of(before, is_own), part_of(after, is_own)};
		vector_push(&list, comparison_judge(comparison, parts));
		vector_last(&list)->function = before->function;
		vector_last(&list)->is_real &= !stands_for_missed_time(comparison->profile, before->function);
		vector_last(&list)->is_approximate =
			is_inferred(before, is_own) || is_inferred(after, is_own);
	}
	find_hottest_lines(comparison, &list, is_own);
	size_t kept = 0;
	vector_each (change, &list)
		if (change->weight[BEFORE] || change->weight[AFTER])
			list.items[kept++] = *change;
	list.count = kept;
	vector_sort(&list, compare_changes);
	return list;
}

/* "cycles:u" is "cycles". A profile that names no event goes with any. */
static bool are_alike(const struct profile *profile, uint32_t one, uint32_t other)
{
	const char *a = profile_text(profile, one), *b = profile_text(profile, other);
	size_t length = strcspn(a, ":/");
	enum event_kind kind = profile_event(profile, one).kind;
	return !one || !other || (length == strcspn(b, ":/") && !strncmp(a, b, length)) ||
	       (kind != EVENT_COUNTER && kind == profile_event(profile, other).kind);
}

static double seconds_of(const struct profile *profile, const struct tally *tally)
{
	return tally->all.has_periods && profile_event(profile, tally->event).unit == UNIT_NANOSECONDS
	               ? (double)tally->all.weight / SECOND
	               : (double)tally->all.samples / USUAL_SAMPLES_A_SECOND;
}

/* Figures are percentages of `base`. */
static void set_allowances(struct comparison *comparison, const struct tally *base)
{
	const struct profile *profile = comparison->profile;
	double before = seconds_of(profile, &comparison->tallies[BEFORE]),
	       after = seconds_of(profile, &comparison->tallies[AFTER]);
	enum event_kind kind = profile_event(profile, base->event).kind;
	bool has_waits = kind == EVENT_OFF_CPU || kind == EVENT_WALL;
	double whole = comparison->is_absolute ? seconds_of(profile, base) : fmax(before, after);
	comparison->drift = comparison->is_absolute ? DRIFT_OF_TIMES : DRIFT_OF_SHARES;
	comparison->nominal_grain = has_waits ? 100.0 / USUAL_SAMPLES_A_SECOND / whole : 0;
	if (has_waits)
		comparison->burst = 100 * BURST_SECONDS / whole;
	else if (comparison->is_absolute)
		comparison->burst = fmin(100 * BURST_SECONDS / whole, LARGEST_BURST_OF_TIMES);
	else
		comparison->burst = fmin(100 * BURST_SECONDS / fmin(before, after), LARGEST_BURST_OF_SHARES);
}

static void set_scale(struct comparison *comparison)
{
	const struct tally *tallies = comparison->tallies,
			   *base = &tallies[tallies[BEFORE].all.samples ? BEFORE : AFTER];
	for (enum side side = 0; side < SIDE_COUNT; side++) {
		const struct sample_sum *all = tallies[side].all.samples ? &tallies[side].all : &base->all;
		double ratio = base->all.has_periods && all->has_periods
		                       ? (double)all->weight / (double)base->all.weight
		                       : (double)all->samples / (double)base->all.samples;
		comparison->percent_per_sample[side] =
			100 / (double)all->samples * (comparison->is_absolute ? ratio : 1);
	}
	set_allowances(comparison, base);
}

static void compare_tallies(struct comparison *comparison)
{
	struct comparison of_totals = *comparison;
	of_totals.is_absolute = true;
	set_scale(&of_totals);
	const struct tally *tallies = comparison->tallies;
	bool is_cpu_time = profile_event(comparison->profile, tallies->event).kind == EVENT_CPU_TIME;
	comparison->total = judge(&of_totals, (struct sample_sum[]){tallies[BEFORE].all, tallies[AFTER].all},
	                          is_cpu_time ? STANDARD_ERRORS_OF_CPU_TIME : NOISE_STANDARD_ERRORS);
	set_scale(comparison);
	comparison->self = list_changes(comparison, false);
	if (!comparison->profile->lacks_runtimes)
		comparison->own = list_changes(comparison, true);
}

struct error *compare_sides(struct comparison *comparison, struct profile *profile, bool is_absolute)
{
	*comparison = (struct comparison){profile, is_absolute};
	struct tally *before = &comparison->tallies[BEFORE], *after = &comparison->tallies[AFTER];
	align_functions(profile);
	tally_count(before, profile, BEFORE, 0);
	tally_count(after, profile, AFTER, before->event);
	if (!before->all.samples || !after->all.samples)
		return error_new(NULL, "the %s profile has no samples",
		                 before->all.samples ? "second" : "first");
	if (!are_alike(profile, before->event, after->event))
		return error_new(NULL, "the profiles are of different events, %s and %s",
		                 profile_text(profile, before->event), profile_text(profile, after->event));
	compare_tallies(comparison);
	return NULL;
}

struct comparison compare_other_event(const struct comparison *main, uint32_t event)
{
	struct comparison comparison = {main->profile, main->is_absolute};
	for (enum side side = 0; side < SIDE_COUNT; side++) {
		/* A side without the event would give its main one instead, so count a side that is not
		 * there. */
		bool has_samples = profile_main_event(main->profile, side, event) == event;
		tally_count(&comparison.tallies[side], main->profile, has_samples ? side : SIDE_COUNT, event);
		comparison.tallies[side].event = event;
	}
	compare_tallies(&comparison);
	return comparison;
}

static bool grew_above(const struct change *change, double points)
{
	return change->is_real && change->growth > points;
}

const struct change *comparison_growth_above(const struct comparison *comparison, double points)
{
	const struct change_list *lists[] = {&comparison->own, &comparison->self};
	for (size_t i = 0; i < ARRAY_SIZE(lists); i++)
		if (lists[i]->count && grew_above(lists[i]->items, points))
			return lists[i]->items;
	return comparison->is_absolute && grew_above(&comparison->total, points) ? &comparison->total : NULL;
}

void comparison_free(struct comparison *comparison)
{
	tally_free(&comparison->tallies[BEFORE]);
	tally_free(&comparison->tallies[AFTER]);
	vector_free(&comparison->own);
	vector_free(&comparison->self);
}
