/* A recording that keeps only its latest stretch is a row of parts. Each is a subfolder with a recording of
 * its own, which begins by describing every process anew. The recorder deletes the oldest, unless a reader
 * has locked it. */
#pragma once

#include <stdint.h>

#include "common/base/vector.h"

struct perf_part {
	char *path;
	int lock;
	uint64_t size; /* of its perf.data */
};

struct perf_parts {
	struct perf_part *items; /* oldest first */
	size_t count, capacity;
};

/* Parts are numbered from 1. The caller frees each result. */
char *part_name(unsigned number);
char *part_path(const char *folder, unsigned number);
/* Locks the parts that a folder has now. They have no gaps. */
struct perf_parts perf_parts_hold(const char *folder);
void perf_parts_free(struct perf_parts *parts);
