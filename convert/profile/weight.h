/* How much a sample counts. The periods of one event's samples differ: the kernel adjusts them to keep a
 * rate, and a timer overruns. So every view adds up weights, and takes its shares from those. Where it shows
 * a number of samples, that is in samples of the mean weight, which with equal periods is the plain count. */
#pragma once

#include "convert/resolve/sample.h"

/* Some samples of one event. A zeroed sum is empty. */
struct sample_sum {
	uint64_t samples, weight;
	double squares;   /* of each sample's weight, which tell how far chance may have moved the sum */
	double objects;   /* that samples of allocations stand for */
	bool has_periods; /* without them, as in folded stacks, each sample weighs 1 */
	bool is_uneven;   /* its samples do not all weigh the same */
};

/* A sample's weight, which is never 0. */
static inline uint64_t sample_weight(const struct sample *sample)
{
	return sample->weight ?: sample->count;
}

void sum_add_sample(struct sample_sum *sum, const struct sample *sample);
void sum_add(struct sample_sum *sum, const struct sample_sum *more);

/* These three convert a weight that is part of `all`: to a percentage, or to a number of samples of the mean
 * weight. */
double weight_percent(uint64_t weight, const struct sample_sum *all);
double weight_in_samples(uint64_t weight, const struct sample_sum *all);
/* Rounded to the nearest. */
uint64_t weight_in_whole_samples(uint64_t weight, const struct sample_sum *all);

struct amount_text {
	char text[32];
};

/* A weight for a person to read, such as "640 ms", "1.25 s", "12.3 MB" or "4711". */
struct amount_text format_amount(uint64_t weight, enum event_unit unit);
