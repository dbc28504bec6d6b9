#include "convert/profile/weight.h"

#include <inttypes.h>
#include <stdio.h>

void sum_add_sample(struct sample_sum *sum, const struct sample *sample)
{
	uint64_t weight = sample_weight(sample);
	double squares = sample->is_accounted ? 0 : (double)weight * (double)weight / (double)sample->count;
	sum_add(sum,
	        &(struct sample_sum){sample->count, weight, squares, sample->objects, sample->weight != 0});
}

void sum_add(struct sample_sum *sum, const struct sample_sum *more)
{
	sum->is_uneven |= more->is_uneven || (unsigned __int128)sum->weight * more->samples !=
	                                             (unsigned __int128)more->weight * sum->samples;
	sum->samples += more->samples;
	/* A damaged recording may have any periods. */
	if (__builtin_add_overflow(sum->weight, more->weight, &sum->weight))
		sum->weight = UINT64_MAX;
	sum->squares += more->squares;
	sum->objects += more->objects;
	sum->has_periods |= more->has_periods;
}

double weight_percent(uint64_t weight, const struct sample_sum *all)
{
	return 100 * (double)weight / (double)MAX(all->weight, 1);
}

double weight_in_samples(uint64_t weight, const struct sample_sum *all)
{
	return (double)weight * (double)all->samples / (double)MAX(all->weight, 1);
}

uint64_t weight_in_whole_samples(uint64_t weight, const struct sample_sum *all)
{
	return ((unsigned __int128)weight * all->samples + all->weight / 2) / MAX(all->weight, 1);
}

struct amount_text format_amount(uint64_t weight, enum event_unit unit)
{
	const char *const *name = unit == UNIT_BYTES
	                                  ? (const char *const[]){"B", "kB", "MB", "GB", "TB", NULL}
	                                  : (const char *const[]){"ns", "us", "ms", "s", NULL};
	struct amount_text amount;
	double value = (double)weight;
	for (; value >= 999.5 && name[1]; name++)
		value /= 1000;
	int decimals = weight < 1000 ? 0 : (value < 99.95) + (value < 9.995);
	if (unit == UNIT_COUNT)
		snprintf(amount.text, sizeof(amount.text), "%" PRIu64, weight);
	else
		snprintf(amount.text, sizeof(amount.text), "%.*f %s", decimals, value, *name);
	return amount;
}
