/* The physical frames of a sample: its callchain, and the unwound stack copy if there is one. */
#pragma once

#include "convert/source/records.h"
#include "convert/unwind/walk.h"

/* Replaces the stack's contents. Returns the user stack pointer if the sample was unwound, else 0. */
uint64_t sample_stack_read(struct physical_stack *stack, const struct raw_sample *sample,
                           struct process *process, struct walk_cache *cache);
