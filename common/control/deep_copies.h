/* How an agent supplies the part of a deep stack that a sample has no room for. The recorder lists the stacks
 * that it has found deep. When a sample's signal interrupts a thread on one of those, the handler appends the
 * rest of that stack to a queue, which follows the spools in their memory file. */
#pragma once

#include <stdint.h>

enum {
	DEEPEST_STACK = 16 << 20,
	DEEP_STACK_COUNT = 256,
	/* A rest starts this far above the stack pointer, and so overlaps the sample's own copy. */
	DEEP_COPY_DISTANCE = 56 << 10,
	DEEP_QUEUE_OFFSET = 1 << 20,
	DEEP_QUEUE_SIZE = DEEPEST_STACK + (4 << 20),
};

/* It is deep while the stack pointer is from `start` up to `deep_below`. A free entry has `deep_below` 0. */
struct deep_stack {
	_Atomic uint64_t start, deep_below, end;
};

/* In the queue, each is followed by `size` bytes, a multiple of 8. */
struct deep_copy {
	uint64_t time, sp, size;
};

struct deep_copies {
	_Atomic uint32_t stack_count; /* not 0 once the recorder wants copies */
	_Atomic uint32_t is_ready;    /* the agent takes signals from perf events */
	/* Counts of bytes. The agent moves `base`, which is the count at the queue's start, when all are
	 * read. */
	_Atomic uint64_t written, read, base;
	struct deep_stack stacks[DEEP_STACK_COUNT];
};
