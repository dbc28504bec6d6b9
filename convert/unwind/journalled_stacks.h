/* Gives a sample the side stack that an agent journalled for it. */
#pragma once

#include "convert/source/records.h"
#include "convert/unwind/side_stack.h"

/* Storage that is reused from one sample to the next. A zeroed one is ready. */
struct side_joiner {
	struct interleaver interleaver;
	struct side_stack stack;
	struct buffer record;
};

/* Merges the sample's side stack into `stack`, if it has one. `sp` is its user stack pointer, or 0. */
void join_side_stack(struct side_joiner *joiner, struct process *process, const struct raw_sample *sample,
                     uint64_t sp, struct physical_stack *stack);
void side_joiner_free(struct side_joiner *joiner);
