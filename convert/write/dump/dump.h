/* Lists and checks the files that JITs write, for `jitstack dump`. */
#pragma once

#include "common/base/warnings.h"
#include "convert/read/record_scan.h"
#include "convert/write/dump/listing.h"

/* One of the kinds of file. Checking lists departures from its format in place of its records. */
struct dump_kind {
	struct error *(*list)(const char *path, struct listing *listing, struct warnings *warnings);
	struct error *(*check)(const char *path, struct listing *listing);
};

/* Tells the kind by the file's first bytes, or else by its name. */
struct error *dump_kind_of(const char *path, const struct dump_kind **kind);

struct error *list_jitdump(const char *path, struct listing *listing, struct warnings *warnings);
struct error *check_jitdump(const char *path, struct listing *listing);
struct error *list_journal(const char *path, struct listing *listing, struct warnings *warnings);
struct error *check_journal(const char *path, struct listing *listing);
struct error *list_perf_map(const char *path, struct listing *listing, struct warnings *warnings);
struct error *check_perf_map(const char *path, struct listing *listing);

struct json_object *framed_header(const struct framed_file *framed, const struct framed_format *format);

/* A listing of departures. `effect` says what stock perf does with one; NULL where perf does not read the
 * file. */
void departures_begin(struct listing *listing, const char *path, const char *format);
PRINTF_LIKE(4)
void departure(struct listing *listing, uint64_t offset, const char *effect, const char *problem, ...);
/* Reports what the scan could not read, and frees it. */
void departures_add_tail(struct listing *listing, struct record_scan *scan, const char *effect);
void departures_end(struct listing *listing);
