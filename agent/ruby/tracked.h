/* The sampled objects and blocks of memory whose fates are followed for the event `live`. The table holds
 * bare addresses, which the collector does not see. Thread-safe. */
#pragma once

#include <stdatomic.h>
#include <stdbool.h>
#include <stdint.h>

#include "agent/ruby/host.h"

enum { TRACKED_BUCKETS = 1 << 16 };

/* The number of each bucket's first entry, or 0. Neighbouring addresses have neighbouring buckets, which
 * keeps a sweep's lookups in the cache. */
extern _Atomic uint16_t tracked_buckets[TRACKED_BUCKETS];
extern atomic_bool tracked_has_entries; /* since it was last cleared */

static inline _Atomic uint16_t *tracked_bucket(uintptr_t address)
{
	return &tracked_buckets[address / 16 % TRACKED_BUCKETS];
}

/* `id` is from allocation_sample. A block is malloc's, and never moves. */
void tracked_add(uintptr_t address, uint64_t id, bool is_block);
void tracked_remove(uintptr_t address);

/* For every object and block that is freed. */
static inline void tracked_note_freed(uintptr_t address)
{
	if (tracked_has_entries && atomic_load_explicit(tracked_bucket(address), memory_order_relaxed))
		tracked_remove(address);
}

/* With the GVL: reports what has outlived the collections since the last call. Follows objects through
 * compactions from the first call on. */
void tracked_review(const struct ruby_host *host);
/* For when objects may be freed unseen: none of them counts as live. */
void tracked_give_up(void);
/* Empties the table, and reports nothing. */
void tracked_clear(void);
/* For a forked child. Async-signal-safe. */
void tracked_note_fork(void);
