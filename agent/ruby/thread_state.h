/* Journals a thread's name and its labels. Ruby announces no change of either, so they are looked at with
 * each of the thread's stacks. A main thread with no name goes by the process's title. Async-signal-safe and
 * thread-safe. */
#pragma once

#include "agent/ruby/host.h"

struct thread_state {
	int32_t tid;
	uint64_t thread; /* see cruby_threads.h */
	uint32_t label_set;
};

/* Appends a record to `records` if the name has changed. `text` is only room to work in. */
void thread_state_note(const struct ruby_view *view, struct thread_state state, struct buffer *text,
                       struct buffer *records);
/* For fresh files, and for a forked child. */
void thread_states_forget(void);
