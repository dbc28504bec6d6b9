/* pprof's profile.proto, for a file or for a server. */
#pragma once

#include "convert/profile/profile.h"

/* Appends it, not gzipped. `when` starts in nanoseconds since 1970, or at 0 if that is not known. It adds
 * strings to the profile. */
void pprof_encode(struct buffer *out, struct profile *profile, struct time_range when);

/* The names of a kind's two values, as Go's profiles and Pyroscope have them. They are NULL for CPU time and
 * counters, whose names depend on the other events. */
struct pprof_names {
	const char *count, *weight;
};

extern const struct pprof_names pprof_names[EVENT_KIND_COUNT];
