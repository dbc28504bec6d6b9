/* A profile's samples as one lane for each track, in time order. A profile without times gets made-up ones:
 * one moment for each entry, as long as its samples would last at a millisecond each. */
#pragma once

#include "convert/profile/profile.h"

struct lane {
	const struct track *track;
	int64_t unique_tid;    /* positive. The thread's own, unless a busier lane has it */
	uint32_t process_name; /* its main thread's if that was sampled, else its busiest's */
	struct moment *moments;
	size_t count;
	struct sample_sum sum;
	struct sample_sum all; /* of all lanes of its event and side */
	bool is_clock;
};

struct timeline {
	const struct profile *profile;
	VECTOR(struct lane) lanes; /* the busiest first */
	uint64_t start, end;
	bool has_several_events;
	uint64_t made_up_length;
	struct moment *moments;
};

/* The profile must have kept its moments, and must outlive the timeline. */
void timeline_init(struct timeline *timeline, struct profile *profile);
void timeline_free(struct timeline *timeline);

/* How long the samples stand for, in nanoseconds. For an event that is no clock it is a nominal length. */
uint64_t moment_length(const struct timeline *timeline, const struct lane *lane, const struct moment *moment);
/* The thread's name, and the event's if there are several, for the caller to free. */
char *lane_name(const struct timeline *timeline, const struct lane *lane);
