/* A generated script's text, addressed as JavaScript does it: lines end in LF, CR, CRLF, U+2028 or U+2029,
 * and columns count UTF-16 units. */
#pragma once

#include <stdbool.h>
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

/* Each takes a text with a NUL after it. The URL in its sourceMappingURL comment is for the caller to free,
 * or NULL. The size is of what precedes that comment, without final white space. */
char *script_map_url(const char *text, size_t size);
size_t script_code_size(const char *text, size_t size);

/* Removes some lines, and then some columns if no line was removed. Do this before making the index. */
void script_text_drop_start(struct script_text *script, uint32_t lines, uint32_t columns);
void script_text_index(struct script_text *script);
/* The text from a position on, which has the line in its upper half and the column in its lower, both counted
 * from 0. Empty if there is no such position. Needs the index. */
const char *script_text_at(const struct script_text *script, uint64_t position);
/* Whether the text at a position is this identifier. */
bool script_text_has_word(const struct script_text *script, uint64_t position, const char *word);
void script_text_free(struct script_text *script);
