/* One run of `jitstack record`: it sets the sampler and the agents going, and then gathers until the end. It
 * takes the process's signals for itself. It must not be moved. */
#pragma once

#include "convert/record/launch.h"
#include "convert/record/links.h"
#include "convert/record/perf_sampler.h"

enum sampler_choice { SAMPLER_ANY, SAMPLER_PERF, SAMPLER_TIMER };

struct record_options {
	const char *folder, *event_name;
	struct perf_event_attr event;
	enum sampler_choice sampler;
	uint64_t duration; /* in nanoseconds; 0 for no limit */
	struct id_list pids;
	char *const *command; /* or NULL */
	char *const *own_command_line;
};

struct recorder {
	const struct record_options *options;
	struct warnings warnings;
	struct inheritance inheritance;
	int signals;
	bool uses_timers;
	struct perf_sampler perf;
	struct folder folder;
	struct recording recording;
	struct ledger ledger;
	struct links links;
	struct launch launch;
	struct id_list pids; /* of the processes that were joined */
	int32_t command_pid;
	uint64_t earlier_children_time; /* of those that this process had before it became the recorder */
	bool was_interrupted;
};

/* If it fails, nothing is left behind. Close the recorder either way. */
struct error *recorder_start(struct recorder *recorder, const struct record_options *options);
/* Until the time is up, the processes have ended, or the user interrupts. The recording is then complete;
 * after an error it is shorter, and still converts. */
struct error *recorder_run(struct recorder *recorder);
/* For a command that runs on after the recording. Signals still pass through. */
void recorder_wait_for_command(struct recorder *recorder);
void recorder_close(struct recorder *recorder);
