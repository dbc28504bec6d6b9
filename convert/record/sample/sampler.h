/* A sampler takes the samples of one event, and hands them to the recording. The recorder has one for each
 * event, and knows them by these operations alone. */
#pragma once

#include <poll.h>

#include "common/control/message.h"
#include "convert/record/event.h"
#include "convert/record/store/recording.h"

enum sampler_choice { SAMPLER_ANY, SAMPLER_PERF, SAMPLER_TIMER };

struct poll_list {
	struct pollfd *items;
	size_t count, capacity;
};

/* A process whose agent is being asked to record. */
struct agent_process {
	int32_t pid, parent; /* the parent is 0 unless the agent came with a fork */
	uint64_t since;      /* when it began anew; 0 if it ran before the recording */
};

struct rings;
struct sampler;

struct sampler_ops {
	/* Called first, once the recording is open. */
	void (*start)(struct sampler *sampler, struct recording *recording);
	/* Samples a child of ours from its exec on, and all that it starts. */
	struct error *(*follow_exec)(struct sampler *sampler, int32_t pid);
	/* Samples a running process. Its agent, if it has one, has been engaged. */
	struct error *(*join)(struct sampler *sampler, int32_t pid);

	/* Adds what it needs of an agent to the request. The descriptors stay its own. */
	struct error *(*invite)(struct sampler *sampler, struct agent_process process,
	                        struct control_message *request, struct control_files *files);
	/* The agent has accepted, with these flags. */
	void (*engage)(struct sampler *sampler, int32_t pid, uint32_t flags);
	/* Follows each invitation, once the agent has refused or gone. */
	void (*release)(struct sampler *sampler, int32_t pid);

	/* Adds what to wait for, beyond the recorder's regular passes. May be NULL. */
	void (*watch)(const struct sampler *sampler, struct poll_list *list);
	/* Hands over the samples so far. Never waits. */
	void (*drain)(struct sampler *sampler);
	/* Stops, and hands over the rest. Only `release` and `free` may follow. */
	void (*finish)(struct sampler *sampler);
	void (*free)(struct sampler *sampler);

	/* For the first sampler, which tracks threads and mappings for all. Another one is about to hand over
	 * a stack that it took at `time`. NULL if the kernel does the tracking. */
	void (*track)(struct sampler *sampler, const struct task *thread, uint64_t time);
	/* An engaged agent wants a signal with each sample of one thread, whose id is as the process sees it.
	 * May be NULL. */
	void (*signal_thread)(struct sampler *sampler, int32_t pid, int32_t own_tid);
};

/* The first member of each sampler's own struct. */
struct sampler {
	const struct sampler_ops *ops;
	struct recorded_event event; /* as it is really sampled, which may be less than was asked for */
	bool needs_agents;           /* it has no samples of a process without one */
	struct rings *rings;         /* in which its threads' context switches are, or NULL */
};

struct samplers {
	struct sampler **items;
	size_t count, capacity;
};

/* Adds the best sampler that this machine allows for an event. */
struct error *samplers_add(struct samplers *samplers, struct recorded_event event, enum sampler_choice choice,
                           struct warnings *warnings);
/* These two take the first sampler last, since it tracks threads and mappings for the others. */
void samplers_drain(const struct samplers *samplers);
void samplers_finish(const struct samplers *samplers);
bool samplers_need_agents(const struct samplers *samplers);
void samplers_free(struct samplers *samplers);

/* For sampler.c. `denied` tells that the machine allows no perf events at all, from a fault of this one. */
struct error *perf_sampler_new(const struct recorded_event *event, struct sampler **sampler, bool *denied);
struct sampler *timer_sampler_new(const struct recorded_event *event);
struct sampler *allocation_sampler_new(const struct recorded_event *event, const struct samplers *earlier);
struct error *wait_sampler_new(const struct recorded_event *event, struct sampler *tracker,
                               struct sampler **result);
