/* The memory file through which an agent's timer sampler hands its samples to the recorder. A table of slots
 * comes first, then each slot's stack copy. A handler takes the lowest free slot, so few pages are ever
 * used. */
#pragma once

#include <stddef.h>
#include <stdint.h>

#include "common/arch/host.h"

enum {
	SAMPLE_STACK_LIMIT = 65280, /* what fits into one perf record */
	SAMPLE_THREAD_NAME_SIZE = 16,
	SAMPLE_SLOT_COUNT = 1024,
};

/* The last is for a sample of time in the kernel, whose registers are those of the return to user code. */
enum sample_slot_state { SLOT_FREE, SLOT_FILLING, SLOT_FULL, SLOT_FULL_IN_KERNEL };

struct timer_sample {
	uint64_t time, weight;
	int32_t tid; /* in the process's own pid namespace */
	uint32_t stack_size;
	char thread_name[SAMPLE_THREAD_NAME_SIZE];
	uint64_t registers[SAMPLE_REGISTER_COUNT];
};

struct sample_pool {
	_Atomic uint64_t lost;
	_Atomic uint32_t states[SAMPLE_SLOT_COUNT];
	struct timer_sample samples[SAMPLE_SLOT_COUNT];
	uint64_t samples_per_second; /* at most, for allocations. The recorder sets it */
};

/* Where a slot's stack copy is in the file. For SAMPLE_SLOT_COUNT, the file's size. */
static inline uint64_t sample_stack_offset(size_t slot)
{
	const uint64_t stride = 1 << 16;
	return (sizeof(struct sample_pool) / stride + 1 + slot) * stride;
}
