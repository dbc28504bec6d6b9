/* For a runtime in which only a few threads keep frames off the machine's stack. The recorder has perf events
 * signal these alone, and the runtime's `on_chosen_sample` runs with their samples. A process in which none
 * is chosen gets no signal handler for it. Thread-safe. */
#pragma once

#include <stdint.h>

#include "agent/core/sampling/sampler.h"

/* Each recording needs them anew. */
void chosen_threads_add(int32_t tid);

/* For activity.c. `announce` tells the recorder of one thread, or returns false to be asked again later. */
void chosen_threads_init(sample_companion *companion, bool (*announce)(int32_t tid));
/* Call it when a recorder comes or goes. Threads that were chosen before it came are announced now. */
void chosen_threads_set_recorded(bool is_recorded);
