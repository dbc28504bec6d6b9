/* Records in, samples with named frames out. A resolver keeps track of the processes that its records
 * describe, and unwinds and names each sample against the code of its time. It knows no file format.
 *
 * To follow files that are still growing, call space_catch_up on its space between records.
 *
 * A resolver must not be moved, and only one thread may use it. */
#pragma once

#include "convert/resolve/allocations.h"
#include "convert/resolve/health.h"
#include "convert/resolve/stored_stacks.h"
#include "convert/resolve/waits.h"
#include "convert/symbol/symbolizer.h"
#include "convert/unwind/journalled_stacks.h"

struct resolver_options {
	struct symbol_needs needs;
	bool jit_frames_only;     /* leaves out native and kernel frames, whose symbols are then never read */
	bool machine_frames_only; /* leaves out side stacks */
};

struct known_expansion {
	uint32_t first, count; /* in the symbolizer's list */
};

struct resolver {
	struct resolver_options options;
	struct health *health;
	struct space space;
	struct walk_cache walk_cache;
	struct side_joiner side_joiner;
	struct stored_stacks stored;
	struct line_verdicts line_verdicts;
	struct waits waits;
	struct symbolizer symbolizer; /* its table has the samples' frames and strings */
	struct events events;         /* of the samples so far */
	const struct sampled_event *latest_event;
	uint32_t latest_event_name;
	/* From a thread's name in the space to its string in the frame table. */
	struct int_map known_strings;
	VECTOR(struct known_expansion) expansions; /* by a physical frame's identity */

	/* The latest sample, before and after its frames were named. */
	struct physical_stack stack;
	bool was_unwound;
	struct sample sample;
};

/* The resolver counts what it sees in `health`. That and the origin must outlive it. */
void resolver_init(struct resolver *resolver, const struct origin *origin, struct health *health,
                   struct resolver_options options);
/* Safe on a zeroed resolver. */
void resolver_free(struct resolver *resolver);

/* Call when the origin's folder has changed to that of the recording's next part. */
void resolver_begin_part(struct resolver *resolver);
/* Takes the next record in time order. For a sample it returns the resolved one, which is valid, and the
 * caller's to change, until the next call. For any other record it returns NULL, and so it does for a tracked
 * object that has not stayed alive, and for a stack that later waits refer to. */
struct sample *resolver_apply(struct resolver *resolver, const struct source_record *record);
