/* The recorder's side of perf_parts.h: it makes the parts' folders, and deletes those that are too old. */
#pragma once

#include "common/base/vector.h"
#include "convert/record/store/folder.h"

struct ended_part {
	unsigned number;
	uint64_t time;
};

/* Zero it, and set the first two fields. */
struct parts {
	const struct folder *folder;
	uint64_t kept_time;
	struct folder current;
	unsigned number; /* of the current one; 0 before the first */
	uint64_t start;
	VECTOR(struct ended_part) ended;
};

/* True if a part that began at `start` is long enough by `time`. */
bool parts_is_due(const struct parts *parts, uint64_t time);
/* Makes the next part's folder, and deletes the parts that ended more than the kept time before `time`. If
 * that fails, files cannot be created in it. */
void parts_begin_next(struct parts *parts, uint64_t time);
void parts_free(struct parts *parts);
