/* A listing of a file's departures from its format, as `jitstack dump --check` prints it. `effect` says what
 * stock perf does with one, and is NULL where perf does not read the file. */
#pragma once

#include "convert/read/jit/record_scan.h"
#include "convert/write/dump/listing.h"

void departures_begin(struct listing *listing, const char *path, const char *format);
PRINTF_LIKE(4)
void departure(struct listing *listing, uint64_t offset, const char *effect, const char *problem, ...);
/* Reports what the scan could not read, and frees it. */
void departures_add_tail(struct listing *listing, struct record_scan *scan, const char *effect);
void departures_end(struct listing *listing);
