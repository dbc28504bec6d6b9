/* Lists and checks the files that JITs write, for `jitstack dump`. */
#pragma once

#include "common/base/warnings.h"
#include "convert/read/jit/record_scan.h"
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
