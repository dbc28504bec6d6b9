/* Picks and weighs Ruby's allocations. There are two kinds: an object's slot in the collector's heap, and a
 * block from malloc, which holds the contents of a larger string, array or hash. A block is sampled by
 * itself, on the line that made the object grow, since an object is still empty when Ruby announces it. */
#pragma once

#include "agent/ruby/host.h"

/* For the thread that starts and stops recordings. Blocks are sampled in between. */
void allocation_samples_start(const struct ruby_host *host);
void allocation_samples_stop(void);
/* Whether frees will be seen, so that new samples can be tracked. */
void allocation_samples_allow_tracking(bool is_allowed);
/* For every new object. Ruby makes these calls one at a time. */
void allocation_samples_note_object(uintptr_t object);
