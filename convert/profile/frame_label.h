/* What a frame is called wherever only one text stands for it, as in a flame graph. */
#pragma once

#include "convert/symbol/frame.h"

/* The root of a stack that has lost its own, and the only frame of one that has none. */
#define TRUNCATED_LABEL "[truncated]"
#define UNKNOWN_LABEL "[unknown]"

static inline bool runtime_is_managed(enum runtime_id runtime)
{
	return runtime != RUNTIME_NATIVE && runtime != RUNTIME_KERNEL;
}

/* Its name; one with no name of its own is told from others by where it is. The caller frees it. */
char *frame_label(const struct frame_table *table, const struct frame *frame);
/* How it ran: "interpreted", a compiler's name, or else its kind. Empty for native and kernel code. */
const char *frame_tier_label(const struct frame_table *table, const struct frame *frame);
