/* Sampling at a higher rate for threads that have used little CPU time.
 *
 * The kernel starts each thread's event with a whole period to go, on each processor anew. So a thread that
 * runs for less is never sampled, and a thread for each request, a lightly loaded pool or a build's short
 * processes would vanish. While such young threads take a real share of the time, they and the threads that
 * start them get a second event with a short period. The ledger thins its samples out again. As a thread
 * grows older, that event gets a longer period and then ends, unless the thread keeps starting new ones. */
#pragma once

#include "common/base/int_map.h"
#include "convert/read/proc.h"
#include "convert/record/sample/thread_events.h"

struct fine_root;

/* A zeroed struct never starts fine sampling. */
struct fine_sampling {
	struct perf_event_attr attr;
	uint64_t ordinary_period;
	bool is_on;
	/* Decaying sums of recent CPU time: of all threads, of young threads, and of threads within their
	 * first period. */
	uint64_t all_time, young_time, first_time;
	uint64_t paused_until, next_pause;
	struct int_map covered; /* by thread that has the event, to the root that it is from */
	struct int_map wanted;  /* by thread that is to get it, to why */
	struct int_map roots;   /* by thread that has events of its own, to its struct fine_root */
	size_t spare_descriptors;
};

/* `ordinary` is the recording's main event, which must sample CPU time. */
void fine_sampling_init(struct fine_sampling *fine, const struct perf_event_attr *ordinary);
/* A thread that had used `age` of CPU time so far has run for `length`. */
void fine_sampling_note_run(struct fine_sampling *fine, int32_t tid, uint64_t age, uint64_t length);
/* Takes the threads of a process that has been attached to. Many threads suggest a pool, which starts fine
 * sampling. */
void fine_sampling_note_threads(struct fine_sampling *fine, const struct id_list *threads);
void fine_sampling_note_fork(struct fine_sampling *fine, int32_t parent, int32_t child, uint64_t time);
void fine_sampling_note_exit(struct fine_sampling *fine, int32_t tid);
/* Call when a ring was full. Fine sampling pauses, for twice as long each time. */
void fine_sampling_note_loss(struct fine_sampling *fine);
/* Call after each pass over the rings. */
void fine_sampling_update(struct fine_sampling *fine, const struct rings *rings);
void fine_sampling_stop(struct fine_sampling *fine);
