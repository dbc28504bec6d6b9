/* Events that also signal the thread that they sample, so that Ruby's hook takes its stack at the same
 * instant. SIGTRAP kills a process that does not expect it. So they are opened on one process once its hook
 * is in place, and neither a fork nor an exec keeps them. Meanwhile, they stand in for the ordinary event's
 * samples of it. */
#pragma once

#include "convert/read/proc.h"

struct trapped_process {
	int32_t pid;
	struct id_list events; /* descriptors */
	uint64_t from, until;
};

/* Zeroed, there are none. */
struct traps {
	VECTOR(struct trapped_process) processes;
	struct int_map event_ids;
	bool cover_kernel;
};

struct perf_event_attr trap_event(const struct perf_event_attr *ordinary);
/* Takes the descriptors over. They began to sample at `from`. */
void traps_add(struct traps *traps, int32_t pid, struct id_list events, uint64_t from);
/* No signal is sent after this. */
void traps_remove(struct traps *traps, int32_t pid);
/* Whether a sample of the ordinary event's is one too many. */
bool traps_cover(const struct traps *traps, const struct perf_record *record,
                 const struct perf_sample *sample);
/* Call once no record from before is still to come. */
void traps_forget_removed(struct traps *traps);
void traps_free(struct traps *traps);
