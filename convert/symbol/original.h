/* Moves JavaScript frames from generated code to the source that it was made from, by its source map. */
#pragma once

#include "convert/space/origin.h"
#include "convert/symbol/frame.h"

struct original_sources {
	const struct origin *origin; /* NULL turns source maps off */
	struct int_map maps;         /* by the generated file's string */
};

/* Leaves the frame as it is if there is no map, or none for its position. A map is read, or warned of,
 * once. */
void move_to_original_source(struct original_sources *sources, struct frame *frame,
                             struct intern_table *strings);
void original_sources_free(struct original_sources *sources);
