/* The stacks of an inspection's threads and parked fibers. */
#pragma once

#include "convert/backtrace/inspection.h"

struct backtrace_frame {
	uint32_t id;    /* in the symbolizer's table */
	uint32_t depth; /* of the machine frame that it is in or, for a side frame, joins at */
	uint64_t address;
	bool was_interrupted; /* by the signal whose handler has the frames before it */
};

struct backtrace {
	int32_t tid; /* -1 for a parked virtual thread, or a fiber of no thread that we know */
	const char *thread;
	uint64_t context;               /* of its side stack, or 0 */
	bool is_parked;                 /* it has only side frames */
	const struct thread_note *note; /* NULL if the VM says nothing of the thread */
	struct signal_report signal,
		handled_fault; /* what ended the process, and what that was the answer to */
	struct physical_stack physical;
	struct register_states states;         /* of each machine frame */
	VECTOR(struct backtrace_frame) frames; /* leaf first */
};

struct backtraces {
	struct backtrace *items;
	size_t count, capacity;
};

/* Walks a thread from a frame with these registers. Reads all that it needs of the VM's memory, and no
 * symbols. */
struct backtrace backtrace_walk(struct inspection *inspection, const struct stopped_thread *thread,
                                const struct registers *registers, bool is_caller);
struct backtrace backtrace_of_thread(struct inspection *inspection, const struct stopped_thread *thread);
/* The context of the side stack that a thread is running, or 0. */
uint64_t backtrace_thread_context(struct inspection *inspection, const struct stopped_thread *thread);
/* Only the side stack of a context. It has no frames if the address is not one. */
struct backtrace backtrace_of_context(struct inspection *inspection, uint64_t context);
/* Fills `frames`. With `managed_only`, native symbols are never read. */
void backtrace_name(struct inspection *inspection, struct backtrace *backtrace, bool managed_only);
void backtrace_free(struct backtrace *backtrace);

/* Every thread, the crashed one first, and then the parked fibers and virtual threads; all with their frames
 * named. */
struct backtraces backtraces_of_all(struct inspection *inspection);
void backtraces_free(struct backtraces *backtraces);
