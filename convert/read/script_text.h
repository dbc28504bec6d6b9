/* A generated script's text, addressed as JavaScript does it: lines end in LF, CR, CRLF, U+2028 or U+2029,
 * and columns count UTF-16 units. */
#pragma once

#include <stdint.h>

#include "common/base/vector.h"

struct script_mark {
	uint64_t position;
	size_t offset;
};

struct script_text {
	char *bytes; /* UTF-8, with a NUL after it; or NULL */
	size_t size;
	VECTOR(struct script_mark)
	marks; /* close enough that a minified script's one line is never walked whole */
};

/* The URL in the script's sourceMappingURL comment, for the caller to free; or NULL. */
char *script_text_map_url(const struct script_text *script);
void script_text_index(struct script_text *script);
/* The text from a position on, which has the line in its upper half and the column in its lower, both counted
 * from 0. Empty if there is no such position. Needs the index. */
const char *script_text_at(const struct script_text *script, uint64_t position);
void script_text_free(struct script_text *script);
