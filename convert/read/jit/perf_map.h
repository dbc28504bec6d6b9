/* Reads perf maps: lines of "START SIZE NAME", in hex, with no times. */
#pragma once

#include "common/base/vector.h"
#include "common/base/warnings.h"
#include "convert/io/file.h"

struct perf_map_entry {
	uint64_t address, size;
	const char *name;
	uint64_t offset; /* of its line */
	bool may_be_cut; /* it is the last line, and has no line end */
	bool looks_cut;  /* it also shows signs of being half written */
};

struct perf_map {
	char *text;
	VECTOR(struct perf_map_entry) entries; /* in the file's order; sizes may be 0 */
	VECTOR(uint64_t) skipped;              /* offsets of lines that are no entries */
	bool has_byte_order_mark;
	uint64_t first_carriage_return; /* its offset, or 0 */
};

/* The file may be gzipped. One with text in it but no entry is refused. */
struct error *perf_map_read(struct perf_map *map, const char *path);
void perf_map_warn(const struct perf_map *map, const char *path, struct warnings *warnings);
void perf_map_free(struct perf_map *map);
