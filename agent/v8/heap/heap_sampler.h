/* Samples one isolate's allocations, names their types, and tracks those objects that the core asks for. Call
 * each function on the isolate's thread, outside a collection. */
#pragma once

#include "agent/v8/host.h"

struct heap_sampler;

/* The host's layout must be a known one, and heap_api_find have succeeded. NULL if it cannot start, of which
 * the recorder's user is told. */
struct heap_sampler *heap_sampler_start(const struct v8_host *host, void *isolate);
/* These two free the sampler, which may be NULL. */
void heap_sampler_stop(struct heap_sampler *sampler);
void heap_sampler_end_with_isolate(struct heap_sampler *sampler);
