/* Has Ruby announce new and freed objects while a recording asks for allocations, and not otherwise. Only a
 * thread with the GVL may change the VM's hooks, so that is done in postponed jobs.
 *
 * Before 4.0 a hook belongs to one Ractor, and adding one in a second Ractor would switch the first one's
 * TracePoints off. So ours is the main Ractor's alone, and the user is told once another starts. */
#pragma once

#include "agent/core/sampling/allocations.h"
#include "agent/ruby/host.h"

extern const struct allocation_source ruby_allocations;

/* Call as the hook loads. `host` must stay valid. */
void allocation_events_init(const struct ruby_host *host);
/* For a forked child. Async-signal-safe. */
void allocation_events_note_fork(void);
