/* What a frame is called wherever only one text stands for it, as in a flame graph. */
#pragma once

#include "convert/symbol/frame.h"

/* The frame that stands for the missing root of a truncated stack, and the only frame of an empty stack. */
#define TRUNCATED_LABEL "[truncated]"
#define UNKNOWN_LABEL "[unknown]"

static inline bool runtime_is_managed(enum runtime_id runtime)
{
	return runtime != RUNTIME_NATIVE && runtime != RUNTIME_KERNEL;
}

/* The frame's name. An anonymous function also gets its file and line, and an unnamed native frame is called
 * after its module. The caller frees the text. */
char *frame_label(const struct frame_table *table, const struct frame *frame);
/* How it ran: "interpreted", a compiler's name, or else its kind. Empty for native and kernel code, and for
 * labels. */
const char *frame_tier_label(const struct frame_table *table, const struct frame *frame);
