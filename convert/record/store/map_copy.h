/* Copies a perf map into the recording as it grows, and notes when each part appeared. That gives its lines
 * the times that they lack, so that code at a reused address is told from what was there before. */
#pragma once

#include "convert/record/store/folder.h"
#include "convert/record/target.h"

/* A zeroed one has not found its map yet. It holds no descriptor, since there may be thousands. */
struct map_copy {
	bool is_found;
	uint64_t last_look;
	uint64_t source_size; /* what has been copied */
	char tail[64];        /* how that ended, by which a rewritten map is noticed */
};

void map_copy_update(struct map_copy *map, const struct target *target, const struct folder *folder);
