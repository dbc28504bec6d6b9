/* What the parts of the perf sampler share. Its events are inherited by new threads and children. Each thread
 * has the event that samples, and one that tracks its mappings, names and context switches, so that the
 * losses of each can be told apart. */
#pragma once

#include "convert/record/sample/fine_sampling.h"
#include "convert/record/sample/idle_summary.h"
#include "convert/record/sample/kernel_chains.h"
#include "convert/record/sample/sampler.h"
#include "convert/record/sample/signalled_threads.h"

/* What runs on a processor, by its ring's latest record. */
struct current_run {
	int32_t tid; /* or 0 */
	uint64_t since;
};

struct perf_sampler {
	struct sampler base;
	struct ledger ledger;
	struct rings rings;
	struct thread_events sampling, tracking;
	struct fine_sampling fine;
	struct signalled_threads signalled;
	struct kernel_chains kernel_chains;
	struct idle_summary idle;
	VECTOR(struct current_run) runs; /* by ring */
	struct int_map joined_threads;   /* while a process is being joined */
	struct int_map heirs;            /* the processes that have inherited the events */
	uint64_t lost_records, lost_samples;
	bool has_new_loss;
	bool has_signalled;    /* the latest pass had a sample that sent a signal */
	struct int_map agents; /* by process, for perf_agents.c */
};

/* The operations of struct sampler_ops that concern agents. */
struct error *perf_agents_invite(struct sampler *base, struct agent_process process,
                                 struct control_message *request, struct control_files *files);
void perf_agents_engage(struct sampler *base, int32_t pid, uint32_t flags);
void perf_agents_signal_thread(struct sampler *base, int32_t pid, int32_t own_tid);
void perf_agents_release(struct sampler *base, int32_t pid);
/* True if a sample is a duplicate, since an agent or a signalling event was sampling its thread. */
bool perf_agents_supersede(const struct perf_sampler *sampler, const struct perf_sample *sample);
void perf_agents_drain(struct perf_sampler *sampler);
void perf_agents_free(struct perf_sampler *sampler);
