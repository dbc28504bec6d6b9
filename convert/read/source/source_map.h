/* Parses source maps (ECMA-426), plain ones and index maps. What is malformed in one is left out, and the
 * rest is used. */
#pragma once

#include <stdbool.h>

#include "common/base/error.h"
#include "common/base/intern.h"

/* Lines and columns count from 0 here, as in the format. */
struct source_mapping {
	uint64_t generated; /* the line in the upper half, and the column in the lower */
	uint32_t file;      /* a string; 0 where the generated code has no source */
	uint32_t line, column;
	uint32_t name : 31; /* a string, or 0 */
	/* Each segment counts from the one before, and an earlier one could not be decoded. */
	uint32_t is_doubtful : 1;
};

struct map_source {
	const char *content; /* from sourcesContent, or NULL */
	bool is_listed;
	bool is_ignored; /* it is on the ignore list, as third-party code is */
};

/* A zeroed map is empty. */
struct source_map {
	struct intern_table strings;
	VECTOR(struct source_mapping) mappings; /* sorted */
	VECTOR(struct map_source) sources;      /* by the file's string */
	size_t malformed_count;
};

/* Fills an empty map. Its sources are relative to `path`. Free the map whether or not this succeeds. */
struct error *source_map_parse(struct source_map *map, const char *json, const char *path);
void source_map_free(struct source_map *map);

/* The mapping in force at a generated position, else its line's first, or NULL. Earlier mappings precede it
 * in the array. */
const struct source_mapping *source_map_find(const struct source_map *map, uint64_t position);
bool source_map_has_source(const struct source_map *map, const char *path);
