/* A profile's stacks in an order in which each shares as much as it can with the one before: the depth-first
 * order of their tree. Sorting is several times faster than building the tree with a hash table. */
#pragma once

#include "convert/profile/profile.h"

struct branch {
	struct stack stack;
	uint32_t index;
	uint32_t shared; /* sites at its root that the branch before has too */
};

/* One for each stack, for the caller to free. */
struct branch *list_branches(const struct profile *profile);
