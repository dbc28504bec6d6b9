/* Works out where a stretch of Maglev's code is, between two places whose frames are known.
 *
 * Maglev emits code in the order of the bytecode. So the operations that can be recognised in the machine
 * code are mostly those of the bytecodes between the two places, in the same order. Some are missing, having
 * been optimised away, and some are extra. The two lists are matched as diff matches lines: by their longest
 * common subsequence. An aligner is used again and again, and is not thread-safe. */
#pragma once

#include "common/vm/v8/v8_translation.h"

/* An instruction that shows what its bytecode does. */
struct v8_landmark {
	uint32_t end;       /* an offset in the machine code */
	uint16_t operation; /* an enum v8_operation */
	/* The result: which frame of which place it is in, and where. NULL if it matches nothing. */
	const struct v8_place *place;
	uint32_t depth;
	int32_t bytecode_offset;
};

/* JavaScript frames, outermost first. */
struct v8_place {
	size_t count;
	bool is_checkpoint; /* the code may be some arithmetic past it, which needed no check */
	struct v8_unfolded_frame frames[V8_MOST_UNFOLDED_FRAMES];
};

/* Zero it, and set the first field. */
struct v8_aligner {
	const struct v8 *vm;
	struct buffer steps, scores;
};

/* Places the landmarks on the way from one place to the next. If `to` has no frames, that is the way to the
 * function's end. */
void v8_align(struct v8_aligner *aligner, const struct v8_place *from, const struct v8_place *to,
              struct v8_landmark *landmarks, size_t count);
void v8_aligner_free(struct v8_aligner *aligner);
