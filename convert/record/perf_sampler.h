/* Sampling through perf events, which new threads and children inherit. Each thread has the event that
 * samples, and one that tracks its mappings, names and context switches, so that the losses of each can be
 * told apart. It must not be moved. */
#pragma once

#include "convert/record/fine_sampling.h"
#include "convert/record/kernel_chains.h"
#include "convert/record/signalled_threads.h"

/* What runs on a processor, by its ring's latest record. */
struct current_run {
	int32_t tid; /* or 0 */
	uint64_t since;
};

/* A zeroed sampler is closed. */
struct perf_sampler {
	struct perf_event_attr attr; /* of both events together, as perf.data states it */
	struct rings rings;
	struct thread_events sampling, tracking;
	struct fine_sampling fine;
	struct signalled_threads signalled;
	struct kernel_chains kernel_chains;
	VECTOR(struct current_run) runs; /* by ring */
	struct int_map joined_threads;   /* while a process is being joined */
	uint64_t lost_records, lost_samples;
	bool is_sampling, has_new_loss;
	struct ledger *ledger;
};

/* Takes kernel frames if they are allowed: see `attr` afterwards. `denied` tells that the machine allows no
 * perf events at all, from a fault of this one. */
struct error *perf_sampler_open(struct perf_sampler *sampler, const struct perf_event_attr *attr,
                                bool *denied);
/* Call before any of the rest but for closing. */
void perf_sampler_start(struct perf_sampler *sampler, struct ledger *ledger);
/* For a child of ours, from its exec on. */
struct error *perf_sampler_follow_exec(struct perf_sampler *sampler, int32_t pid);
struct error *perf_sampler_join(struct perf_sampler *sampler, int32_t pid);
void perf_sampler_drain(struct perf_sampler *sampler);
/* Stops sampling, and hands over what is left. */
void perf_sampler_finish(struct perf_sampler *sampler);
void perf_sampler_close(struct perf_sampler *sampler);
