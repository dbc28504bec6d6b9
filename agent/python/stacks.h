/* Journals the Python stack that goes with a sample. Async-signal-safe and thread-safe. */
#pragma once

#include <ucontext.h>

#include "agent/core/sampling/blocked_threads.h"
#include "common/vm/cpython/cpython_layout.h"

/* Call first. It keeps a copy, but for the memory. */
void stacks_init(const struct cpython *vm);
/* For the calling thread, as a sample_companion. */
void journal_python_stack(const ucontext_t *interrupted, bool is_unpaired);
/* For another thread, as a blocked_thread_handler. */
enum blocked_state journal_blocked_stack(const struct blocked_thread *thread);
