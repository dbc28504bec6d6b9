/* The filters that choose samples, and an account of what they left out. */
#pragma once

#include "convert/profile/clock_time.h"
#include "convert/profile/pattern.h"
#include "convert/read/provenance.h"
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
	struct clock_range clock;         /* in place of those two */
	struct name_list labels;          /* KEY=WILDCARD. For each key, one must match */
	struct patterns includes, excludes;
	unsigned waits; /* a bit for each kind of wait that passes, or 0 for all. Other samples pass anyway */
	bool hides_idle; /* unless `waits` has it */
};

static inline bool selection_has_range(const struct selection_options *options)
{
	return options->from || options->to || clock_range_is_given(&options->clock);
}

/* Asking for this event selects CPU time and waits, and the input makes one event of them. */
#define WALL_EVENT "wall"
bool selection_wants_wall_time(const struct selection_options *options);

static inline bool event_is_wall_time(enum event_kind kind)
{
	return kind == EVENT_CPU_TIME || kind == EVENT_OFF_CPU;
}

void selection_options_free(struct selection_options *options);

enum filter {
	FILTER_PID,
	FILTER_THREAD,
	FILTER_EVENT,
	FILTER_LABEL,
	FILTER_TIME,
	FILTER_WAIT,
	FILTER_INCLUDE,
	FILTER_EXCLUDE,
	FILTER_COUNT
};

struct selection {
	const struct selection_options *options;
	const struct frame_table *table;
	const struct events *events;
	const struct run_facts *run;
	struct instants instants;       /* of the clock range, from the first sample on */
	struct error *error;            /* why the clock range is of no use */
	uint64_t first_time, last_time; /* of all samples; a wait counts to its end */
	uint64_t hidden_idle_time;      /* it is no filter's doing, and so is not in `left_out` */
	uint64_t kept, left_out[FILTER_COUNT];
	struct intern_table
		refused[FILTER_TIME]; /* the processes, threads, events and labels that did not pass */
	VECTOR(uint8_t) by_frame, by_thread, by_event;
};

/* It cuts a wait down to the part that is in the chosen time. */
bool selection_keeps(struct selection *selection, struct sample *sample);
/* In nanoseconds, on the samples' clock. */
struct time_range {
	uint64_t start, length;
};

/* The part of the time so far that is chosen. */
struct time_range selection_time_range(const struct selection *selection);
/* Call after the last sample. If the range is of no use, or no sample was kept, it says why in a text for the
 * caller to free. */
char *selection_finish(struct selection *selection);
/* How many samples the filters have left out. */
uint64_t selection_left_out(const struct selection *selection);
/* What was left out and why, for the caller to free; NULL if nothing was. */
char *selection_describe(const struct selection *selection);
void selection_free(struct selection *selection);
