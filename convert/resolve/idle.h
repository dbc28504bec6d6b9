/* When threads were not running, from a recording's context switches. A zeroed struct has seen none. */
#pragma once

#include "common/base/int_map.h"
#include "convert/source/records.h"

struct idle_period {
	uint64_t start, end;
	uint32_t tid;
	uint64_t idle; /* how much of it; all, unless the recording has only a summary of its switches */
};

struct idle_times {
	struct int_map since; /* by thread: when it stopped running */
	uint64_t ended_total; /* of the periods that are over */
	uint64_t latest_time; /* of any record, which is how far the open periods are known to last */
	bool keeps_periods;
	VECTOR(struct idle_period) ended; /* if it does */
	/* To tell whether the program mostly waited. */
	uint64_t first_time;
	struct int_map sampled_threads; /* to their struct sampled_thread */
	bool has_managed_frames, has_waits;
};

/* Takes every record. */
void idle_note_record(struct idle_times *idle, const struct source_record *record);
/* For a sample of CPU time. */
void idle_note_sample(struct idle_times *idle, int32_t tid, uint64_t time, uint64_t weight,
                      bool has_managed_frames);
/* True if the threads that ran the program's code spent most of their time in waits that were not recorded.
 */
bool idle_outweighs_running(const struct idle_times *idle);
/* In nanoseconds, over all threads. */
uint64_t idle_total(const struct idle_times *idle);
/* Visits the periods that were kept, and then those that are not over. */
void idle_each_period(const struct idle_times *idle, void (*visit)(void *context, struct idle_period period),
                      void *context);
void idle_times_free(struct idle_times *idle);
