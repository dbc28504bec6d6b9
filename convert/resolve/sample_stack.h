/* The physical frames of a sample: its callchain, and the unwound stack copy if there is one. */
#pragma once

#include "convert/source/records.h"
#include "convert/unwind/trail.h"

/* More of a thread's stack than a sample's copy has. */
struct stack_rest {
	uint64_t start;
	const uint8_t *bytes;
	size_t size;
};

struct sample_walker {
	struct process *process;
	struct walk_cache *cache;
	/* Only the recorder has these two. */
	struct trail *trail;
	const struct stack_rest *rest;
	bool has_used_rest; /* in the latest walk */
};

bool stack_rest_read(const struct stack_rest *rest, uint64_t address, void *target, size_t size);
/* Replaces the stack's contents. Returns the user stack pointer if the sample was unwound, else 0. */
uint64_t sample_stack_read(struct physical_stack *stack, const struct raw_sample *sample,
                           struct sample_walker *walker);
/* The same for the frames that are not the user's, which a stored stack has instead. */
void sample_stack_read_kernel(struct physical_stack *stack, const struct raw_sample *sample,
                              struct process *process);
