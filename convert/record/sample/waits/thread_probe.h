/* Looks at a thread of another process through /proc, which neither stops nor wakes it. A blocked thread's
 * stack stands still, so a copy is good if the thread has had no turn on a processor meanwhile. */
#pragma once

#include <stdbool.h>
#include <stddef.h>

#include "convert/source/wait_records.h"

/* What the scheduler has counted since the thread began. */
struct thread_counters {
	uint64_t cpu_time;
	uint64_t delay; /* time spent runnable before each turn */
	uint64_t turns; /* on a processor, counted as they begin */
};

struct thread_probe {
	int32_t pid, tid;
	int counters_fd;
};

struct blocked_place {
	enum blocking_call call;
	uint64_t pc, sp;
	uint64_t argument;         /* the call's first */
	bool is_cut_short_by_stop; /* it would return with less done, or fail, if the thread were stopped */
};

/* False if this kernel keeps no counters. */
bool thread_probes_work(void);
/* False, with errno set, if we may not look at the process's stacks. */
bool thread_probes_reach(int32_t pid);
/* Has the calling thread wake when it means to, so that its looks do not depend on what the others do. */
void thread_probes_wake_promptly(void);

/* Each is false if the thread has ended. Close a probe either way. */
bool thread_probe_open(struct thread_probe *probe, int32_t pid, int32_t tid);
bool thread_probe_count(const struct thread_probe *probe, struct thread_counters *counters);
void thread_probe_close(struct thread_probe *probe);

/* For thread_probe_place. The caller closes it. */
int thread_probe_open_place(const struct thread_probe *probe);
/* False if the thread is running or runnable. */
bool thread_probe_place(int fd, struct blocked_place *place);
/* Returns how many bytes it copied. */
size_t thread_probe_copy(const struct thread_probe *probe, uint64_t address, void *target, size_t size);
