/* The filters that choose samples, and an account of what they left out. */
#pragma once

#include "convert/profile/pattern.h"
#include "convert/resolve/sample.h"

struct name_list {
	const char **items;
	size_t count, capacity;
};

struct wanted_ids {
	int32_t *items;
	size_t count, capacity;
};

/* An empty list lets everything pass. Zeroed options keep every sample. */
struct selection_options {
	struct wanted_ids pids, tids;
	struct name_list threads, events; /* shell wildcards */
	uint64_t from, to;                /* nanoseconds after the first sample; `to` is 0 for no end */
	struct patterns includes, excludes;
};

void selection_options_free(struct selection_options *options);

enum filter {
	FILTER_PID,
	FILTER_THREAD,
	FILTER_EVENT,
	FILTER_TIME,
	FILTER_INCLUDE,
	FILTER_EXCLUDE,
	FILTER_COUNT
};

struct selection {
	const struct selection_options *options;
	const struct frame_table *table;
	uint64_t first_time, last_time; /* of all samples */
	uint64_t kept, left_out[FILTER_COUNT];
	struct intern_table refused[FILTER_TIME]; /* the processes, threads and events that did not pass */
	VECTOR(uint8_t) by_frame, by_thread, by_event;
};

bool selection_keeps(struct selection *selection, const struct sample *sample);
/* What was left out and why, for the caller to free; NULL if nothing was. */
char *selection_describe(const struct selection *selection);
void selection_free(struct selection *selection);
