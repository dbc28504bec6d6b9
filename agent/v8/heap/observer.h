/* Has V8 call the agent for allocations that are picked by their bytes. The points that pick them are from a
 * half to one and a half intervals apart. That favours no rhythm of the program's, and varies less than a
 * Poisson process.
 *
 * V8 has no API for that, but its sampling heap profiler registers such an observer. The agent has V8 make
 * one for a stand-in of the isolate's HeapProfiler, and replaces the observer's two methods. The isolate's
 * own profiler is not touched, so --heap-prof and the inspector can use it at the same time.
 *
 * Call each function on the isolate's thread. */
#pragma once

#include <stdbool.h>
#include <stddef.h>
#include <stdint.h>

enum { STAND_IN_WORDS = 32, MOST_SPACES = 16 };

/* The object has been allocated, and for now is a filler. It stands for `weight` bytes. The callback must not
 * allocate in V8's heap. */
typedef void observer_callback(void *context, uint64_t object, size_t size, uint64_t weight);

struct observer {
	observer_callback *on_sample;
	void *context;
	uint64_t stand_in[STAND_IN_WORDS];
	unsigned short random[3];
	uint64_t first_interval, next_distance;
	/* Each space of the heap has points of its own. */
	struct countdown {
		uint64_t bytes;    /* from the start of its last sampled object to the next point */
		uint64_t interval; /* by which that was drawn; 0 in an unused entry */
	} countdowns[MOST_SPACES], large;
	size_t latest;
};

/* The observer must stay in its place. False, with nothing left behind, if V8's layout is not as expected. */
bool observer_start(struct observer *observer, void *isolate, observer_callback *on_sample, void *context);
void observer_stop(struct observer *observer);
