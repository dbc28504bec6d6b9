/* The ids of Ruby's functions; see function_ids.h. Async-signal-safe and thread-safe. */
#pragma once

#include "agent/core/side_stacks/function_ids.h"
#include "common/vm/cruby/cruby_frames.h"

/* Leaves the name and the path in `text`, each with its NUL, and may append a record to `records`. 0 if the
 * frame has no name. */
uint64_t function_note(const struct cruby *vm, const struct cruby_frame *frame, struct buffer *text,
                       struct buffer *records);
