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

/* The end of the stack that `sp` is on, if that is deep; or else 0. */
static inline uint64_t deep_stack_end(const struct deep_copies *shared, uint64_t sp)
{
	uint32_t count = shared->stack_count;
	for (uint32_t i = 0; i < count && i < DEEP_STACK_COUNT; i++)
		if (sp < shared->stacks[i].deep_below && sp >= shared->stacks[i].start)
			return shared->stacks[i].end;
	return 0;
}

/* Where in the queue the next copy goes. For its one writer, who then adds the copy's size to `written`. */
static inline uint64_t deep_queue_offset(struct deep_copies *shared)
{
	uint64_t written = shared->written;
	if (shared->read == written)
		shared->base = written;
	return written - shared->base;
}
