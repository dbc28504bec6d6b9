/* Tells whether a source text is the one that a recording's lines refer to. For JavaScript there is the text
 * itself or its fingerprint. For other languages, and for a source that its map does not hold, there are only
 * the file's times. */
#pragma once

#include "convert/read/source/source_text.h"
#include "convert/symbol/original.h"

enum source_verdict {
	SOURCE_IS_SAME,
	SOURCE_IS_NEWER, /* it was written after it was loaded, and nothing else is known */
	SOURCE_DIFFERS,
};

/* `versions` may be NULL. `loaded_after` counts where they have no time of their own. */
enum source_verdict check_source(const struct source_text *text, const struct source_versions *versions,
                                 uint64_t loaded_after);
/* The text that the recording or a map holds, for the caller to free. NULL if there is none, or if several
 * versions of the file ran. */
struct source_text *recorded_source(const struct source_versions *versions);
