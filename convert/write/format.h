/* The formats that samples can be written in. Adding one is one new file and one row in format.c. */
#pragma once

#include "convert/profile/sample.h"
#include "convert/symbol/symbolizer.h"
#include "convert/write/output.h"

/* What a format's functions work with. */
struct writing {
	struct output *output;
	const struct frame_table *table;
	const char *title;  /* what was converted */
	struct buffer text; /* scratch */
	void *state;        /* the format's own: `state_size` zeroed bytes */
};

struct format {
	const char *name;
	const char *extensions[3];
	struct symbol_needs needs;
	size_t state_size;
	void (*add)(struct writing *writing, const struct sample *sample);
	/* Writes what is left, and frees what the state holds. */
	void (*finish)(struct writing *writing);
};

extern const struct format folded_format, jsonl_format, script_format, svg_format;
/* Ends in NULL. The first is the default. */
extern const struct format *const formats[];

/* Each returns NULL if no format matches. */
const struct format *format_by_name(const char *name);
const struct format *format_by_extension(const char *path);

struct rendered_text {
	size_t offset, size;
};

/* Text that a format makes once for each frame or string, by its id. A zeroed table is empty. */
struct rendered {
	VECTOR(struct rendered_text) by_id;
	struct buffer bytes;
};

/* Appends the text for `id` to the scratch buffer, first having `render` make it if need be. */
void put_rendered(struct writing *writing, struct rendered *rendered, uint32_t id,
                  void (*render)(struct buffer *out, const struct frame_table *table, uint32_t id));
void rendered_free(struct rendered *rendered);
