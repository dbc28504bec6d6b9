/* Gives a sample of a Ruby process the Ruby stack that the hook journalled for it. */
#pragma once

#include "convert/unwind/interleave.h"

/* A zeroed one is ready. */
struct ruby_joiner {
	struct interleaver interleaver;
	struct ruby_stack stack;
	struct buffer record;
};

/* `sp` is the sample's user stack pointer, or 0. */
void join_ruby_stack(struct ruby_joiner *joiner, struct process *process, int32_t tid, uint64_t sp,
                     struct physical_stack *stack);
void ruby_joiner_free(struct ruby_joiner *joiner);
