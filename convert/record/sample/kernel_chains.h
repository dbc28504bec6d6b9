/* Kernel callchains for timer samples. For time in the kernel, a timer's signal gives the thread's exact side
 * stack but no kernel frames, and perf's samples have kernel frames but no side stack. So a timer sample
 * borrows the callchain of perf's latest sample at the same system call or faulting instruction. A zeroed
 * table is empty. */
#pragma once

#include "convert/read/perf/perf_record.h"

enum { KERNEL_CHAIN_SLOTS = 1024 };

struct kernel_chains {
	struct kernel_chain {
		uint64_t key;
		struct buffer entries;
	} slots[KERNEL_CHAIN_SLOTS];
};

void kernel_chains_note(struct kernel_chains *chains, const struct perf_sample *sample);
/* The callchain for a timer's sample of time in the kernel, or NULL. `registers` are in the order of
 * SAMPLE_REGISTER_MASK. */
const struct buffer *kernel_chains_find(const struct kernel_chains *chains, int32_t pid,
                                        const uint64_t *registers);
void kernel_chains_free(struct kernel_chains *chains);
