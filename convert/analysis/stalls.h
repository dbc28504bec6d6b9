/* The stalls of event loops: the stretches between two idle waits of a loop's thread, in which it could serve
 * nothing else. Only the longest are kept. A zeroed struct has seen none. */
#pragma once

#include "convert/analysis/causes.h"

struct stall {
	struct time_range time;
	VECTOR(struct moment) moments;
};

struct stall_list {
	uint64_t count, total_length; /* of all of them */
	VECTOR(struct stall) longest; /* the longest first */
};

struct stalls {
	struct stall_list found; /* by stalls_finish */
	bool has_waits;
	struct int_map by_thread; /* a loop's index plus 1 */
	VECTOR(struct loop) loops;
};

/* Give it every sample in turn, once the profile has it. The profile need not have idle waits. */
void stalls_add(struct stalls *stalls, const struct profile *profile, const struct input *input,
                const struct sample *sample);
void stalls_finish(struct stalls *stalls);
/* The lines in which the stall was spent. */
struct causes causes_of_stall(const struct stall *stall, const struct profile *profile);
void stalls_free(struct stalls *stalls);
