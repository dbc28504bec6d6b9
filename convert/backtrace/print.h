/* Backtraces as text for a terminal, and as JSON Lines. Each function appends to `out`. */
#pragma once

#include "convert/backtrace/backtrace.h"

/* The machine frame that a debugger has selected. A zeroed one marks none. */
struct frame_mark {
	int32_t tid;
	uint64_t pc, sp;
};

/* Those with the same frames are shown once, under all of their names. Deadlocks come last. */
void put_backtraces_text(struct buffer *out, const struct backtraces *backtraces,
                         const struct frame_table *table, struct frame_mark mark);
void put_backtrace_json(struct buffer *out, int32_t pid, const struct backtrace *backtrace,
                        const struct frame_table *table);
/* As in " [c2, approximate]", or empty. The caller frees it. */
char *frame_remark(const struct frame_table *table, const struct frame *frame);
