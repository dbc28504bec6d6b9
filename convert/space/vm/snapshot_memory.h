/* All of a snapshot's memory, through a small cache. What a core leaves out is read from the mapped files. A
 * live process runs on, so what must be of one instant is held while it is stopped. */
#pragma once

#include "common/vm/memory.h"
#include "convert/read/snapshot/snapshot.h"
#include "convert/space/module.h"

enum { SNAPSHOT_PAGE_SIZE = 4096 };

struct snapshot_memory {
	struct memory memory; /* its context is this struct, which must not move */
	const struct snapshot *snapshot;
	struct range_map files; /* owners are the mapped files' modules */
	struct cached_page *cache;
	struct int_map held; /* from a page's address to its bytes */
	VECTOR(uint8_t *) held_blocks;
	uint64_t generation; /* of the cache; it grows with each refresh */
	/* Its owner sets this if the process may have mapped more since the snapshot listed its mappings. */
	bool runs_on;
	bool has_missed_mapping; /* such memory has been read */
};

void snapshot_memory_init(struct snapshot_memory *memory, const struct snapshot *snapshot);
void snapshot_memory_free(struct snapshot_memory *memory);
/* Copies a range now, as far as its first mapping goes, for all later reads. */
void snapshot_memory_hold(struct snapshot_memory *memory, uint64_t start, uint64_t size);
/* Later reads get the whole pages of this copy, which stays the caller's. `start` is that of a page. */
void snapshot_memory_hold_copy(struct snapshot_memory *memory, uint64_t start, uint8_t *copy, uint64_t size);
/* Later reads get this byte. The process is not written to. */
void snapshot_memory_correct(struct snapshot_memory *memory, uint64_t address, uint8_t byte);
/* Drops what is cached, but not what is held. */
void snapshot_memory_refresh(struct snapshot_memory *memory);
/* Drops both. */
void snapshot_memory_release(struct snapshot_memory *memory);
/* A copy for the caller to free, with zeros where nothing can be read. */
uint8_t *snapshot_memory_copy(const struct snapshot_memory *memory, uint64_t start, uint64_t size);
