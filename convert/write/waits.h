/* What the formats share in writing waits and allocations. */
#pragma once

#include "convert/profile/profile.h"

/* True if outputs give its weights as numbers of samples. Waits and allocations have times and bytes. */
static inline bool event_is_counted_in_samples(enum event_kind kind)
{
	return kind == EVENT_CPU_TIME || kind == EVENT_COUNTER;
}

/* The frame that a wait gets on top of its stack, such as "[lock]". The caller frees it. */
char *wait_label(enum wait_kind kind);
/* In nanoseconds; a millisecond if there is none. A wait counts as so many samples as would fit into it. */
double mean_cpu_sample(const struct profile *profile);
/* If the profile has waits, makes one track of each thread's CPU time and waits, whose event is "wall". No
 * more samples may be added afterwards. */
void join_cpu_time_and_waits(struct profile *profile);
