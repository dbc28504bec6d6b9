/* Reads source maps (ECMA-426): plain and index maps, from a file or from a data URL. Only local files are
 * read. */
#pragma once

#include <stdbool.h>

#include "common/base/error.h"
#include "common/base/intern.h"
#include "convert/read/script_text.h"

/* Lines and columns count from 0 here, as in the format. */
struct source_mapping {
	uint64_t generated; /* the line in the upper half, and the column in the lower */
	uint32_t file;      /* a string; 0 where the generated code has no source */
	uint32_t line, column;
	uint32_t name; /* a string, or 0 */
};

struct source_map {
	struct intern_table strings;
	VECTOR(struct source_mapping) mappings; /* sorted */
	struct script_text script;
};

/* Reads the map that a script names, or that lies beside it. A script with no map gives an empty one, and no
 * error. `root` goes before each path that is opened. Free the map whether or not this succeeds. */
struct error *source_map_read(struct source_map *map, const char *root, const char *script_path);
void source_map_free(struct source_map *map);

/* The mapping in force at a position, else its line's first, or NULL. Earlier mappings precede it in the
 * array. */
const struct source_mapping *source_map_find(const struct source_map *map, uint32_t line, uint32_t column);
/* Whether the generated text at a mapping is this identifier. */
bool source_map_text_is(const struct source_map *map, const struct source_mapping *mapping,
                        const char *identifier);
