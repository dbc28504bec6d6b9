/* Journals the frames of stacks so that all stacks share their common callers. A frame's id is a hash of the
 * frame and of its caller's id, and so stands for the whole stack from there outward. A frame is journalled
 * when it is first seen. Async-signal-safe and thread-safe. */
#pragma once

#include "common/base/buffer.h"

struct walked_frame {
	uint64_t function;
	uint32_t line;
	uint32_t flags; /* enum journal_frame_flag */
};

/* Takes the frames innermost first, and returns the id of the innermost, or 0 if there are none. Appends
 * records to a fixed buffer, which it writes to the journal whenever that is half full. */
uint64_t shared_frames_note(const struct walked_frame *frames, size_t count, struct buffer *records);
/* For fresh files. */
void shared_frames_forget(void);
