/* A profile's samples grouped by the labels that the program gave them. A sample counts for each of its
 * labels. */
#pragma once

#include "convert/analysis/causes.h"

struct label_group {
	struct sample_label label;
	uint64_t weights[MOST_TALLIES]; /* one for each tally */
	struct causes causes;           /* of the first tally's */
};

struct label_groups {
	struct label_group *items;
	size_t count, capacity;
};

/* The heaviest in the first tally come first. */
struct label_groups group_by_labels(const struct tallies *tallies, const struct profile *profile);
void label_groups_free(struct label_groups *groups);
