/* perf-PID.map.times, in which `jitstack record` notes when each part of a perf map was written. Each line is
 * "START AFTER BY" in decimal: the bytes from offset START on appeared between those two times. */
#pragma once

#include <stdint.h>

#include "common/base/error.h"
#include "common/base/vector.h"

#define MAP_TIMES_SUFFIX ".times"

struct map_growth {
	uint64_t start, after, by;
};

struct map_times {
	struct map_growth *items;
	size_t count, capacity;
};

/* Leaves `times` empty if the map has no such file. Reading ends at a line that is cut or out of order. */
struct error *map_times_read(struct map_times *times, const char *map_path);
/* There must be some times. */
const struct map_growth *map_times_find(const struct map_times *times, uint64_t offset);
