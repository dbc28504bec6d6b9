/* Unwinds a recording's samples while it is being made, with the steps that a resolver takes for a stack
 * copy. It takes the records in time order, a little behind the present, and reads the agents' files as they
 * grow. It must not be moved. */
#pragma once

#include "convert/record/store/deep_stacks.h"
#include "convert/record/store/folder.h"
#include "convert/source/perf_translation.h"
#include "convert/space/space.h"
#include "convert/unwind/journalled_stacks.h"

struct live_unwinder {
	struct search_options search;
	struct warnings unheard; /* whoever reads the recording meets the same faults, and tells of them */
	struct origin origin;
	struct space space;
	struct walk_cache walk_cache;
	struct side_joiner side_joiner;
	struct deep_stacks deep;
	struct int_map trails;   /* by thread */
	struct int_map given_up; /* the code that was waited for in vain */

	/* Of the latest sample: its machine frames, those with its side stack joined, and the two merged. */
	struct physical_stack machine, joined, stack;
	const struct physical_stack *result; /* the one to store */
	bool was_unwound;
};

void live_unwinder_init(struct live_unwinder *unwinder, const struct folder *folder,
                        const struct folder *agents_folder, struct provenance *provenance);
/* Reads what the agents have written. No later sample will be from before `horizon`. */
void live_unwinder_catch_up(struct live_unwinder *unwinder, uint64_t horizon, bool may_grow);
/* For a record without a stack. */
void live_unwinder_apply(struct live_unwinder *unwinder, const struct source_record *record);
/* Takes the id of a process or of a thread. */
bool task_has_ended(int32_t id);
/* Forgets the processes and threads that are gone, but for the ids in `spared`. Timers tell of no exits. */
void live_unwinder_forget_ended(struct live_unwinder *unwinder, const struct int_map *spared);
/* After this it holds no pointer to any code, method or module, and no id of one. */
void live_unwinder_drop_caches(struct live_unwinder *unwinder);
/* True for a mapping of anonymous code that changes nothing. Each mprotect of a JIT's makes one. */
bool live_unwinder_knows_mapping(struct live_unwinder *unwinder, const struct mapped_region *region);
/* Returns false if the sample has met code that may yet be reported, and should be tried again later. That is
 * never so if it is `age` of LONGEST_WAIT or more. */
bool live_unwinder_unwind(struct live_unwinder *unwinder, const struct source_record *record, uint64_t age);
void live_unwinder_free(struct live_unwinder *unwinder);

#define LONGEST_WAIT (5 * SECOND)
