/* Journals side stacks so that all of them share their common callers. A frame's id is a hash of the frame
 * and of its caller's id, and so stands for the whole stack from there outward. A frame is journalled when it
 * is first seen. Async-signal-safe and thread-safe. */
#pragma once

#include "common/base/buffer.h"

/* Two frames in one slot cost only repeated records. */
enum { SHARED_FRAME_SLOTS = 1 << 17 };

/* The frames that one journal has. It is ready when zeroed. */
struct shared_frames {
	_Atomic uint64_t journalled[SHARED_FRAME_SLOTS];
};

struct walked_frame {
	uint64_t function;
	uint32_t line;
	uint32_t flags;         /* enum journal_frame_flag */
	uint64_t entry_address; /* 0 unless a JOURNAL_FRAME_IS_ENTRY goes right outside it */
};

/* A thread's side stack at one instant, and where its machine stack stood. */
struct walked_stack {
	int32_t tid;
	uint64_t time, pc, sp;
	uint8_t flags;                     /* enum journal_stack_flag */
	const struct walked_frame *frames; /* innermost first */
	size_t count;
};

/* Appends the stack's records. If the buffer is a fixed one, `write_out` must empty it, and is called
 * whenever it is half full; otherwise that is NULL. */
void shared_frames_put_stack(struct shared_frames *shared, const struct walked_stack *stack,
                             struct buffer *records, void (*write_out)(struct buffer *records));
/* For fresh files. */
void shared_frames_forget(struct shared_frames *shared);
