/* The stalls of event loops: the stretches between two idle waits of a loop's thread, in which it could serve
 * nothing else. Only the longest are kept. A zeroed struct has seen none. */
#pragma once

#include "convert/analysis/causes.h"

struct stall {
	struct time_range time;
	VECTOR(struct moment) moments;
};

struct stalls {
	uint64_t count, total_length; /* of all of them */
	VECTOR(struct stall) longest; /* the longest first */
	bool has_waits;
	struct int_map loops; /* by thread */
};

/* Give it every sample in turn: idle waits to the first, and others to the second once the profile has them.
 */
void stalls_add_idle(struct stalls *stalls, const struct sample *sample);
void stalls_add_work(struct stalls *stalls, const struct profile *profile, const struct input *input,
                     const struct sample *sample);
/* The lines in which the stall was spent. */
struct causes causes_of_stall(const struct stall *stall, const struct profile *profile);
void stalls_free(struct stalls *stalls);
