/* Keeps a recorder that runs for ever from growing with all the code, threads and processes that there have
 * ever been. */
#pragma once

#include "convert/record/store/kept_code.h"
#include "convert/record/store/live_unwinder.h"

/* Zero it, and set the first two fields. */
struct reclaimer {
	struct live_unwinder *unwinder;
	struct kept_code *kept;  /* a failure to write is noted here */
	struct int_map censuses; /* by code source */
};

/* Call between two parts of a recording, after the last flush of the kept code. No later sample is from
 * before `horizon`. `waiting_stacks` is as in part_start.h. The agents' files are swept only if `may_sweep`
 * says that nothing else is still reading their older records. */
void reclaim(struct reclaimer *reclaimer, struct int_map *waiting_stacks, uint64_t horizon, bool may_sweep);
void reclaimer_free(struct reclaimer *reclaimer);
