/* One run of `jitstack record`: it sets the samplers and the agents going, and then gathers until the end. It
 * takes the process's signals for itself. It must not be moved. */
#pragma once

#include "convert/record/agents/agent_connections.h"
#include "convert/record/agents/launch.h"
#include "convert/record/attach/following.h"
#include "convert/record/sample/sampler.h"

struct record_options {
	const char *folder;
	struct recorded_events events;
	enum sampler_choice sampler;
	bool keeps_stacks; /* the stack copies, and all that the agents write */
	uint64_t last;     /* in nanoseconds: how much of the recording is kept; 0 for all */
	uint64_t duration; /* in nanoseconds; 0 for no limit */
	struct id_list pids;
	bool takes_children;  /* of those, and of the cgroup's processes */
	const char *cgroup;   /* or NULL */
	char *const *command; /* or NULL */
	char *const *own_command_line;
};

struct recorder {
	const struct record_options *options;
	struct warnings warnings;
	struct inheritance inheritance;
	int signals;
	struct samplers samplers;
	struct folder folder;
	struct recording recording;
	struct agent_connections agents;
	struct launch launch;
	struct following following;
	struct id_list pids;  /* of the processes that were joined */
	uint64_t alive_until; /* one of those is taken to live until then */
	bool was_interrupted;
	bool has_forwarded_signal; /* one that asks the command to end */
};

/* If it fails, nothing is left behind. Close the recorder either way. */
struct error *recorder_start(struct recorder *recorder, const struct record_options *options);
/* Records until the time is up, the processes have ended, or the user interrupts. The recording is then
 * complete; after an error it is shorter, and still converts. */
struct error *recorder_run(struct recorder *recorder);
/* Waits for a command that outlasts the recording. Signals are still forwarded to it. */
void recorder_wait_for_command(struct recorder *recorder);
void recorder_close(struct recorder *recorder);
