/* What grew and shrank between the two sides of a profile, and whether chance explains it. */
#pragma once

#include "convert/analysis/tally.h"

enum side { BEFORE, AFTER, SIDE_COUNT };

/* A change counts as real if it exceeds this many standard errors, so that among hundreds of functions none
 * passes by chance. */
#define NOISE_STANDARD_ERRORS 4.0

/* Figures are in percent: of each side's weight, or if the comparison is absolute, of the earlier side's
 * weight, or the later side's if that is 0. */
struct change {
	uint32_t function;
	uint64_t weight[SIDE_COUNT];
	double percent[SIDE_COUNT];
	double growth, noise;
	bool is_real;                  /* it goes beyond the noise */
	bool is_approximate;           /* on either side, most of the weight is from inferred frames */
	const struct line_count *line; /* the function's hottest, on the later side if it is there; or NULL */
};

struct change_list {
	struct change
		*items; /* those that really grew, those that really shrank, then the rest; each by size */
	size_t count, capacity;
};

struct comparison {
	const struct profile *profile;
	bool is_absolute;
	struct tally tallies[SIDE_COUNT];
	double percent_per_sample[SIDE_COUNT]; /* of the mean weight */
	/* Two runs of one program differ by more than sampling explains: by a fraction of each figure, and by
	 * the points that one compilation or collection more or less makes. */
	double drift, burst;
	/* Waits are measured, so one long wait is no matter of chance. They are judged as if they had been
	 * sampled, with samples of this percentage. It is 0 for other events. */
	double nominal_grain;
	struct change total;          /* in percent of the earlier side's weight, even if the rest is not */
	struct change_list own, self; /* see tally.h */
};

/* Aligns the profile's functions, and compares its main event. Free the comparison whether or not this
 * succeeds. */
struct error *compare_sides(struct comparison *comparison, struct profile *profile, bool is_absolute);
/* After compare_sides, for an event that has samples on at least one side. */
struct comparison compare_other_event(const struct comparison *main, uint32_t event);
/* Compares any part of the two sides, such as a node in a flame graph. It reads only the sums of weights and
 * of their squares. */
struct change comparison_judge(const struct comparison *comparison,
                               const struct sample_sum parts[SIDE_COUNT]);
/* The function that grew most, if its growth is beyond noise and above `points` percentage points; otherwise
 * NULL. The user's own functions take precedence. If none did, in an absolute comparison it may be `total`.
 */
const struct change *comparison_growth_above(const struct comparison *comparison, double points);
void comparison_free(struct comparison *comparison);
