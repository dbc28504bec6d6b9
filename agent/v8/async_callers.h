/* Journals, with each sample, the async functions that await the running one, as a side stack. The same chain
 * has the sample's labels: packaging/npm/labels.js runs labelled work from an async function whose `this`
 * lists them. Nothing runs between samples, except one walk before each collection. */
#pragma once

#include <ucontext.h>

#include "agent/core/sampling/blocked_threads.h"
#include "agent/v8/host.h"
#include "common/vm/v8/v8_roots.h"

/* Call these two on the isolate's thread. The host's layout must be a known one, and heap_api_find have
 * succeeded. Without `roots`, or if the thread has been added already, the first does nothing. */
void async_callers_add_thread(const struct v8_host *host, void *isolate, const struct v8_roots *roots);
void async_callers_remove_thread(void);

/* A sample_companion and a blocked_thread_handler. */
void async_callers_on_sample(const ucontext_t *context, bool is_unpaired);
enum blocked_state async_callers_on_blocked_thread(const struct blocked_thread *blocked);
