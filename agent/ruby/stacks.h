/* Journals the Ruby stack that goes with a sample. */
#pragma once

#include <ucontext.h>

#include "agent/core/sampling/blocked_threads.h"
#include "agent/ruby/host.h"

/* For the calling thread. `is_unpaired`: the signal is from our own timer, and no sample is of this very
 * instant. Async-signal-safe. */
void journal_ruby_stack(const struct ruby_host *host, const ucontext_t *interrupted, bool is_unpaired);
/* For another thread, as a blocked_thread_handler. If it wakes meanwhile the stack is of no use, but no harm
 * is done. */
enum blocked_state journal_blocked_stack(const struct ruby_host *host, const struct blocked_thread *thread);
/* For fresh files. */
void stacks_forget(void);
