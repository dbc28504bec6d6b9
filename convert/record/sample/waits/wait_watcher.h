/* A thread of the recorder's that looks at the recorded threads every few milliseconds, and makes the samples
 * of their waits. It looks only at those that have run since the last tick. A log of switches tells which
 * they are, or else their process's CPU clock. If there are many, it ticks more slowly, which bounds its
 * cost.
 *
 * The functions are for the recorder's main thread. A watcher must not be moved. */
#pragma once

#include "common/base/int_map.h"
#include "convert/record/sample/waits/watched_thread.h"

struct wait_watcher {
	uint64_t period; /* of the recording's rate */
	uint64_t affordable_interval;
	struct switch_log log; /* closed if there are no switches */
	pthread_t thread;
	bool is_started;
	_Atomic bool must_stop;

	pthread_mutex_t lock; /* for all but the samples */
	struct int_map processes, threads;
	VECTOR(struct watched_thread *) due;
	struct switch_events events;
	uint64_t next_cut;
	struct tick tick;

	pthread_mutex_t samples_lock;
	struct wait_samples samples;
	size_t stack_bytes; /* in those */
};

/* `rings` is NULL if no switches are recorded. */
void wait_watcher_init(struct wait_watcher *watcher, struct rings *rings, uint64_t interval);
/* Watches the threads that a process has now. Without switches, no other processes are watched. */
void wait_watcher_add_process(struct wait_watcher *watcher, int32_t pid);
/* Takes over the socket on which the process's agent answers. */
void wait_watcher_add_agent(struct wait_watcher *watcher, int32_t pid, int socket);
/* The agent has gone. Without switches, that ends the watch of its process. */
void wait_watcher_release(struct wait_watcher *watcher, int32_t pid);
/* Starts the thread, unless it runs. Returns an errno. */
int wait_watcher_start(struct wait_watcher *watcher);
/* The samples so far, which the caller then owns. */
struct wait_samples wait_watcher_take(struct wait_watcher *watcher);
/* Stops the thread, and ends every wait. */
void wait_watcher_finish(struct wait_watcher *watcher);
void wait_watcher_free(struct wait_watcher *watcher);
