/* Journals a thread's name and its labels, for a VM that announces no change of either. They are looked at
 * with each of the thread's stacks. Async-signal-safe and thread-safe. */
#pragma once

#include "common/base/buffer.h"

struct thread_state {
	int32_t tid;
	uint32_t label_set;
	const char *
		name; /* empty if the kernel's serves; NULL if it cannot be told now, which changes nothing */
};

/* Appends a record to `records` if the name has changed. */
void thread_state_note(struct thread_state state, struct buffer *records);
/* For fresh files, and for a forked child. */
void thread_states_forget(void);
