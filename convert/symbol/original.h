/* Moves JavaScript frames from generated code to the source that it was made from, by its source map. It also
 * notes what is known of the text that each file had, so that no other is shown in its place. */
#pragma once

#include "convert/symbol/frame.h"
#include "convert/symbol/script_maps.h"

/* One text that some frames' lines refer to. */
struct source_version {
	const struct script *script; /* that the frames ran in; or NULL */
	bool is_mapped;              /* the text is not that script's, but a source of it */
	const char *content;         /* of such a source, if its map has it */
};

struct source_versions {
	struct source_version *items;
	size_t count, capacity;
};

/* Zero it, and set the origin of its maps. */
struct original_sources {
	struct script_maps maps;
	bool is_off;             /* frames keep their generated positions */
	struct int_map versions; /* by the file's string */
};

/* Leaves the frame as it is if there is no map, or none for its position. */
void move_to_original_source(struct original_sources *sources, struct frame *frame,
                             struct intern_table *strings);
/* What the frames so far have said of a file, by its string. NULL if none of them was JavaScript. */
const struct source_versions *original_sources_versions(const struct original_sources *sources,
                                                        uint32_t file);
void original_sources_free(struct original_sources *sources);
