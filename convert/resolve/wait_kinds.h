/* Decides what a thread waits for, from its system call and its frames, by the rules of
 * convert/symbol/wait_rules.h. */
#pragma once

#include "convert/resolve/sample.h"
#include "convert/source/wait_records.h"

struct frame_role;

/* What the rules say of each frame so far. A zeroed one is empty. */
struct wait_kinds {
	VECTOR(struct frame_role) by_frame;
};

/* With CALL_UNKNOWN, the frames of the kernel and of libc tell the call. */
enum wait_kind wait_kind_of(struct wait_kinds *kinds, const struct frame_table *table,
                            const struct sample *sample, enum blocking_call call);
void wait_kinds_free(struct wait_kinds *kinds);
