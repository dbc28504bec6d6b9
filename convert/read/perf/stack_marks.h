/* What `jitstack record` says in a sample's kernel callchain in place of an address. The values lie in a part
 * of the kernel's address space that is never used, so stock perf shows them as unknown frames. They are
 * stored: never reuse one. */
#pragma once

#include <stdint.h>

enum stack_mark {
	/* The sample's time was spent in the kernel, whose frames are not known. */
	MARK_KERNEL = 0,
	/* The kernel frames before this mark are those of another sample at the same place in user code. */
	MARK_BORROWED = 1,
	/* Each of the rest is a whole stack. It stands for CPU time that the kernel accounted, and no sample
	   saw. */
	MARK_UNSAMPLED = 2,
	MARK_UNSAMPLED_KERNEL = 3,
	MARK_UNSAMPLED_THROTTLED = 4,
	MARK_UNSAMPLED_LOST = 5,
	MARK_UNSAMPLED_PRIVILEGED = 6,
	MARK_UNSAMPLED_NO_AGENT = 7,
	MARK_COUNT,
};

/* In the `misc` of a sample's header: its event sends no signal, so no agent wrote a record for it. */
enum { SAMPLE_MISC_UNSIGNALLED = 1 << 11 };

/* How the names of their frames begin. */
#define UNSAMPLED_LABEL "[unsampled"

#define FIRST_MARK_ADDRESS 0xffffffffffff0000

static inline uint64_t stack_mark_address(enum stack_mark mark)
{
	return FIRST_MARK_ADDRESS + mark;
}

/* MARK_COUNT for an ordinary address. */
static inline enum stack_mark stack_mark_at(uint64_t address)
{
	return address - FIRST_MARK_ADDRESS < MARK_COUNT ? address - FIRST_MARK_ADDRESS : MARK_COUNT;
}
