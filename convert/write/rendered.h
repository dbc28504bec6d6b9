/* A cache of output text. A format renders each frame, string or stack once, by its id, and then copies the
 * text for each sample. A zeroed cache is empty. */
#pragma once

#include "convert/write/format.h"

struct rendered_text {
	size_t offset, size;
};

struct rendered {
	VECTOR(struct rendered_text) by_id;
	struct buffer bytes;
};

/* Appends the text for `id` to the scratch buffer, first having `render` make it if need be. */
void put_rendered(struct writing *writing, struct rendered *rendered, uint32_t id,
                  void (*render)(struct buffer *out, const struct writing *writing, uint32_t id));
void rendered_free(struct rendered *rendered);
