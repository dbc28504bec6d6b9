/* Makes waits of what stock perf records: a sample as a thread leaves the processor, by `context-switches` or
 * `sched:sched_switch`, and the switch records of `--switch-events`. A zeroed struct has seen none. */
#pragma once

#include "convert/source/perf_translation.h"

struct switch_waits {
	struct int_map threads; /* to their struct switched_thread */
	size_t finished;        /* how far switch_waits_finish has come in that map */
	struct source_record record;
};

/* Takes each record with its translation, and returns what to pass on in place of that. The result is valid
 * until the next call. */
const struct source_record *switch_waits_follow(struct switch_waits *waits, const struct perf_record *record,
                                                const struct source_record *translated);
/* After the last record: the next wait that has outlasted the recording, or NULL. */
const struct source_record *switch_waits_finish(struct switch_waits *waits, uint64_t end);
void switch_waits_free(struct switch_waits *waits);
