/* Sampled allocations, for the events `alloc` and `live`. A runtime's agent picks the allocations, weighs
 * them and follows the objects. This module takes their stacks, keeps the rate of samples bounded, and
 * carries the results to the recorder.
 *
 * The functions for a runtime's agent may be called on any thread at any time, and do nothing unless
 * allocations are being recorded. They keep errno, and neither allocate nor take a lock. */
#pragma once

#include <stddef.h>

#include "agent/core/sampling/sampler.h"

/* A runtime's agent is never asked to track more objects than this at once. */
enum { MOST_TRACKED_OBJECTS = 1 << 14 };

/* What a runtime's agent provides. The functions run on the thread that loads the agent or on the control
 * thread. */
struct allocation_source {
	/* The limits of allocation_interval, in the runtime's own unit: bytes, or objects. */
	uint64_t least_interval, most_interval;
	/* Returns NULL or, as for allocation_tell, why the runtime cannot do it. */
	const char *(*start)(bool tracks_objects);
	/* Runs some fifty times a second. May be NULL. */
	void (*tick)(void);
	/* Also runs in a forked child that goes on. The journal is still open for the last objects' fates. */
	void (*stop)(void);
	/* The part of the usual rate of samples that it takes, where they cost more. 0 is all of it. */
	double share_of_rate;
};

struct allocation {
	/* What the sample stands for. The sum over all samples must be an unbiased estimate. */
	double bytes, objects;
	const char *type; /* may be NULL */
};

struct sampled_object {
	uint64_t id;     /* 0 if nothing was recorded */
	bool is_tracked; /* the runtime's agent is to follow it, and to call allocation_forget in the end */
};

/* For a runtime's agent. */

/* The mean distance to the next sample. It grows with each sample and shrinks with time. Weigh a sample by
 * the interval from which its own distance was drawn. */
uint64_t allocation_interval(void);
/* The weights for an object that a Poisson process over bytes has picked. */
struct allocation allocation_of_size(uint64_t size, uint64_t interval);
/* Records a sample with the calling thread's stack. */
struct sampled_object allocation_sample(const struct allocation *allocation);
/* For an object that had no type yet when it was sampled. */
void allocation_note_type(uint64_t id, const char *type);
/* A compiler has folded several lines' allocations into this one, so its line is marked as approximate. */
void allocation_note_merged(uint64_t id);
/* A tracked object has outlived the young collections, and only one of the old generation can judge it. Until
 * then it counts as live unless most of its line's judged objects were garbage. */
void allocation_promoted(uint64_t id);
/* A tracked object is long-lived: a collection that could have freed it did not. An object that has neither
 * survived nor been promoted never counts as live. Call each of the two at most once for an object. */
void allocation_survived(uint64_t id);
/* False once fewer objects are being tracked, to keep their number bounded. Then forget this one soon. */
bool allocation_is_tracked(uint64_t id);
/* A tracked object has been freed, or is no longer tracked. `had_survived` is true if either of the two above
 * was called. Do not call it for those that remain on stopping.
 */
void allocation_forget(uint64_t id, bool had_survived);
/* Gives the recorder's user a sentence, such as "JDK 8 cannot sample allocations; that takes JDK 11". */
void allocation_tell(const char *message);

/* For activity.c. */

/* `source` and `companion` may be NULL. It takes the descriptor over. */
void allocations_start(const struct allocation_source *source, sample_companion *companion, int pool_fd,
                       bool tracks_objects);
void allocations_tick(void);
/* True if the host has closed the pool's descriptor. */
bool allocations_have_lost_pool(void);
/* Does nothing unless they were started. */
void allocations_stop(void);
/* In a forked child, which must not write into its parent's pool. Async-signal-safe. */
void allocations_note_fork(void);
