#include "convert/profile/stack_tree.h"

#include <string.h>

static int compare_branches(const void *left, const void *right)
{
	struct stack a = ((const struct branch *)left)->stack, b = ((const struct branch *)right)->stack;
	return memcmp(a.sites, b.sites, MIN(a.depth, b.depth) * sizeof(*a.sites))
	               ?: COMPARE(a.depth, b.depth);
}

struct branch *list_branches(const struct profile *profile)
{
	uint32_t count = intern_count(&profile->stacks);
	struct branch *branches = xcalloc(count + 1, sizeof(*branches));
	for (uint32_t i = 0; i < count; i++)
		branches[i] = (struct branch){profile_stack(profile, i), i};
	qsort(branches, count, sizeof(*branches), compare_branches);
	for (uint32_t i = 1; i < count; i++)
		branches[i].shared = stacks_shared_depth(branches[i - 1].stack, branches[i].stack);
	return branches;
}
