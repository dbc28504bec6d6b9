/* What the user's list of events, as in `-e wall,alloc`, makes a recording sample. */
#pragma once

#include "convert/record/event.h"

/* `list` has commas between its names, or is NULL for the default. The result begins with the one event of
 * perf's, whose sampler also tracks threads and mappings; one is added if the list has none. Those that
 * jitstack measures itself follow, in the order of their kinds. */
struct error *event_list_parse(struct recorded_events *events, const char *list, uint64_t frequency);
