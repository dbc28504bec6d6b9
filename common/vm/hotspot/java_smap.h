/* A class's SMAP (JSR 45), which maps the lines in its line tables back to the source that it was made from.
 *
 * A JSP's gives the page's line for a line of the generated servlet. Kotlin numbers the lines of an inline
 * function past the end of the calling file, and its SMAP gives both the function's line and that of the
 * call.
 *
 * A zeroed map is empty, and changes no row. It reports no errors: a damaged SMAP, or a lack of memory,
 * leaves it empty. Fit for agents; not async-signal-safe. */
#pragma once

#include "common/vm/code_tables.h"

struct java_smap {
	struct buffer lines; /* an array, by the class file's line */
	struct buffer texts; /* the paths and class names that those refer to */
};

/* The range of bytecode that is one copy of an inline function. */
struct java_inline_range {
	uint32_t start, size;
	uint32_t name; /* an offset in the texts that go with the ranges */
};

/* The map must be empty. */
void java_smap_parse(struct java_smap *smap, const char *text);
/* Gives each of a method's rows its line in the source and its `origin`, whose strings go into `texts`.
 * `ranges` is an array of java_inline_range with its `names`; without one, an inline function has only its
 * class for a name. */
void java_smap_apply(const struct java_smap *smap, const struct buffer *ranges, const struct buffer *names,
                     struct buffer *rows, struct buffer *texts);
void java_smap_free(struct java_smap *smap);
