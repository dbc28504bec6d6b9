/* Journals the names of Ruby's threads, of which the kernel keeps only 15 bytes, and for the main thread the
 * process's title. Ruby announces no change of either, so they are looked at with each of a thread's stacks.
 * Async-signal-safe and thread-safe. */
#pragma once

#include "agent/ruby/host.h"

/* Appends a record to `records` if the name has changed. `text` is only room to work in. */
void thread_name_note(const struct ruby_view *view, int32_t tid, uint64_t thread, struct buffer *text,
                      struct buffer *records);
/* For fresh files, and for a forked child. */
void thread_names_forget(void);
