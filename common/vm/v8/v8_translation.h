/* The frames that optimised code would unfold into at one of its deoptimization points. In Node 24 and 26
 * that is the only sound record of where Maglev's code is. The format here is that of those two versions. */
#pragma once

#include "common/vm/v8/v8_code.h"

enum { V8_MOST_UNFOLDED_FRAMES = 32 };

struct v8_unfolded_frame {
	uint64_t function, bytecode;
	int32_t bytecode_offset; /* -1 is the stack check at its entry */
};

struct v8_translations {
	const struct v8 *vm;
	struct v8_array data;
	struct cursor bytes;
	uint32_t point_count, eager_count; /* the eager points come first */
};

/* Borrows from `storage`. */
struct v8_translations v8_translations_open(const struct v8 *vm, uint64_t code, struct buffer *storage);
/* The offset in the code that a failed check jumps to, for an eager point. */
int32_t v8_translations_exit(const struct v8_translations *translations, uint32_t point);
/* The JavaScript frames, outermost first. Returns their count, or 0 if they cannot be read. */
size_t v8_translations_unfold(const struct v8_translations *translations, uint32_t point,
                              struct v8_unfolded_frame *frames);
