/* Brings one agent's timer samples into the recording. Without perf events it adds what the kernel would have
 * reported beside them: the threads' names and the process's mappings. The process can write to the pool, so
 * nothing in it is trusted. */
#pragma once

#include "common/base/range_map.h"
#include "convert/record/perf_sampler.h"

struct timer_feed {
	struct ledger *ledger;
	const struct perf_sampler *perf;
	int32_t pid;
	bool is_in_pid_namespace;
	int pool_fd;
	struct sample_pool *pool;
	uint64_t lost; /* so far reported */
	struct int_map outer_tids, thread_names;
	/* The code that has been reported, and what shows that there is more. */
	struct range_map code;
	uint64_t library_size, next_full_look;
};

/* NULL if no pool can be made. The process begins anew at `time`, as a copy of `parent` if that is not 0;
 * with a time of 0 it has been there all along. */
struct timer_feed *timer_feed_new(struct ledger *ledger, const struct perf_sampler *perf, int32_t pid,
                                  int32_t parent, uint64_t time);
void timer_feed_drain(struct timer_feed *feed);
void timer_feed_free(struct timer_feed *feed);
