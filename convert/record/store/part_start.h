/* What a part of a recording (perf_parts.h) must repeat, so that it can be read without the earlier ones. */
#pragma once

#include "convert/read/perf/perf_record.h"
#include "convert/resolve/sample_stack.h"
#include "convert/space/space.h"

/* Appends perf records that describe the kernel and every process, with its threads, mappings and dumps. Like
 * those of an attach, they have the time 0. */
void put_part_start(struct buffer *out, struct space *space, const char *folder);

/* A thread's stack is stored as it begins to wait, and may serve its waits for hours. */
struct waiting_stack {
	int32_t pid, tid;
	uint64_t born; /* of its process */
	uint8_t flags; /* enum stored_stack_flag */
	struct buffer record;
	struct physical_stack stack;
};

/* Copies the sample's record and stack into `stacks`, if it is such a one. Each value is a struct
 * waiting_stack. */
void waiting_stacks_note(struct int_map *stacks, const struct process *process,
                         const struct raw_sample *sample, const struct buffer *record,
                         const struct physical_stack *stack, uint8_t flags);
void waiting_stacks_forget(struct int_map *stacks, int32_t tid);
/* Forgets those of the processes that have ended, or have become another program. */
void waiting_stacks_prune(struct int_map *stacks, const struct space *space);
void waiting_stacks_free(struct int_map *stacks);
