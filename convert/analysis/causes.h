/* The lines that answer for waits and allocations. Each sample counts for one: its innermost line of the
 * user's own code, or else of an installed library, since the runtime's own `park` or `copyOf` tells nothing.
 */
#pragma once

#include "convert/analysis/breakdown.h"
#include "convert/analysis/tally.h"

struct cause {
	uint32_t entry; /* its heaviest */
	uint64_t weight_of_entry;
	uint32_t site; /* in that entry's stack. In native code it may have no line */
	struct sample_sum sum;
	uint64_t approximate;           /* the part in which the line is inferred */
	uint64_t first_time, last_time; /* of its samples */
	struct time_range longest_wait;
	uint32_t entry_of_longest_wait;
	struct breakdown breakdown;
	/* For live objects: the line went on adding to them, as a leak does and a cache that is filled at the
	 * start does not. */
	bool is_growing;
};

/* A zeroed list is empty. */
struct causes {
	struct cause *items;
	size_t count, capacity;
	struct int_map by_line; /* the index plus 1, until they are sorted */
};

/* The same for all sites of one line or, where there is no line, of one function. */
static inline uint64_t line_key(const struct site *site)
{
	return site->line ? (uint64_t)site->line << 32 | site->file : site->function;
}

/* How much a site says about who is to blame. Of a stack without own code, the innermost with the highest
 * rank is. */
unsigned site_blame_rank(const struct profile *profile, uint32_t site);
/* Adds an entry's samples, or some of them. */
void causes_add(struct causes *causes, const struct profile *profile, uint32_t entry,
                const struct sample_sum *sum);
/* Call after the last addition. Puts those that grow first, and then the heaviest. */
void causes_settle(struct causes *causes);
/* Those of all the tally's samples. */
struct causes causes_of_tally(const struct tally *tally, const struct profile *profile);
void causes_free(struct causes *causes);

static inline bool cause_is_own(const struct cause *cause, const struct profile *profile)
{
	return profile->sites.items[cause->site].is_own;
}
