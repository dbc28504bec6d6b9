/* Sampling through perf events: one for each thread and processor, which new threads and children inherit. */
#pragma once

#include "convert/read/proc.h"
#include "convert/record/recording.h"
#include "convert/record/rings.h"
#include "convert/record/traps.h"

/* A zeroed sampler is closed. */
struct perf_sampler {
	struct perf_event_attr attr;
	struct rings rings;
	struct id_list events; /* descriptors */
	struct traps traps;
	/* While a process is being joined: the threads that have events, and of which kind. */
	struct int_map threads;
	bool joins_with_traps;
	struct recording *recording;
};

/* Takes kernel frames if they are allowed: see `attr` afterwards. `denied` tells that the machine allows no
 * perf events at all, from a fault of this one. */
struct error *perf_sampler_open(struct perf_sampler *sampler, const struct perf_event_attr *attr,
                                bool *denied);
/* Both need `recording` to be set. The first is for a child of ours, from its exec on. */
struct error *perf_sampler_follow_exec(struct perf_sampler *sampler, int32_t pid);
struct error *perf_sampler_join(struct perf_sampler *sampler, int32_t pid);
/* See traps.h. They take Linux 5.13, and the right to debug the process. */
bool perf_sampler_can_trap(const struct perf_sampler *sampler, int32_t pid);
struct error *perf_sampler_trap(struct perf_sampler *sampler, int32_t pid);
void perf_sampler_drain(struct perf_sampler *sampler);
/* Stops sampling, and hands over what is left. */
void perf_sampler_finish(struct perf_sampler *sampler);
void perf_sampler_close(struct perf_sampler *sampler);
