/* Journals the Ruby stack of a thread that a sample's signal has interrupted. Async-signal-safe. */
#pragma once

#include <ucontext.h>

#include "agent/ruby/host.h"

/* `is_unpaired`: the signal is from our own timer, and no sample is of this very instant. */
void journal_ruby_stack(const struct ruby_host *host, const ucontext_t *context, bool is_unpaired);
/* For fresh files. */
void stacks_forget(void);
/* For a forked child, in which no other thread is in the handler any more. */
void stacks_note_fork(void);
