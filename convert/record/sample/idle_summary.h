/* Sums up context switches, of which a busy server has too many to store. Now and then each thread that has
 * run gets one record: from when to when, and how much of that time it was idle. The more threads, the longer
 * the interval, so the rate of records is bounded. A zeroed summary has seen nothing. */
#pragma once

#include "convert/record/store/recording.h"

struct idle_summary {
	VECTOR(struct running_thread) running; /* by ring */
	struct int_map threads;                /* to their struct summed_runs since the last records */
	uint64_t since;
	struct buffer record;
};

/* Takes a ring's next switch or exit. */
void idle_summary_note(struct idle_summary *summary, size_t ring, const struct perf_record *record);
/* Call after each pass over the rings. */
void idle_summary_write(struct idle_summary *summary, struct recording *recording, bool is_last);
void idle_summary_free(struct idle_summary *summary);
