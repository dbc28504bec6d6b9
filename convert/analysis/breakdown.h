/* What a weight consists of: kinds of waits, or types of objects. A zeroed breakdown is empty. Free it as a
 * vector. */
#pragma once

#include "convert/profile/profile.h"

struct part {
	const char *name; /* empty for an unknown type. It lasts as long as the profile */
	uint64_t weight;
};

struct breakdown {
	struct part *items;
	size_t count, capacity;
};

/* Adds some of an entry's weight. CPU time counts as "running". */
void breakdown_add(struct breakdown *breakdown, const struct profile *profile, const struct entry *entry,
                   uint64_t weight);
/* Call after the last addition. Joins the parts of one name, and puts the largest first. */
void breakdown_settle(struct breakdown *breakdown);
