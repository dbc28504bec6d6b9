/* When threads were not running, from a recording's context switches. A zeroed struct has seen none. */
#pragma once

#include "convert/read/perf_record.h"

struct idle_times {
	struct int_map since; /* by thread: when it stopped running */
	uint64_t ended_total; /* of the periods that are over */
	uint64_t latest_time; /* of any record, which is how far the open periods are known to last */
};

void idle_note_switch(struct idle_times *idle, const struct perf_record *record);
/* In nanoseconds, over all threads. */
uint64_t idle_total(const struct idle_times *idle);
void idle_times_free(struct idle_times *idle);
