#include "agent/v8/heap/observer.h"

#include <stdlib.h>
#include <string.h>

#include "agent/core/sampling/allocations.h"
#include "agent/v8/heap/heap_api.h"
#include "common/base/alloc.h"
#include "common/base/clock.h"
#include "common/vm/v8/v8_objects.h"

/* The words of a HeapProfiler that lead to the heap, and that end its list of snapshots. */
enum { PROFILER_OBJECT_IDS = 1, PROFILER_SNAPSHOTS_END = 3 };
/* For the moment after a recording, when the core has no interval. */
enum { SHORTEST_INTERVAL = 4096 };
enum { SHORTEST_DISTANCE = 8, LARGEST_REGULAR_OBJECT = 128 << 10 };

/* V8's SamplingHeapProfiler::Observer. */
struct v8_observer {
	const struct v8_observer_methods *methods;
	uint64_t step_size;
	void *owner; /* only its own Step reads this, so the agent keeps its struct observer here */
	void *heap, *random;
	uint64_t interval;
};

struct v8_observer_methods {
	void *destructors[2]; /* never called through this table, since the observer is a member */
	void (*step)(struct v8_observer *self, int bytes_since_last, uint64_t address, size_t size);
	intptr_t (*next_distance)(struct v8_observer *self);
};

/* The start of V8's SamplingHeapProfiler. */
struct v8_sampler {
	void *isolate, *heap;
	uint64_t last_ids[2];
	struct v8_observer observer;
};

/* V8 does not say which space has reached its point, but the bytes tell. If several fit, it is most likely
 * the same as last time. A space's first point was drawn by V8. */
static struct countdown *find_countdown(struct observer *observer, uint64_t passed, size_t size)
{
	size_t unused = (observer->latest + 1) % MOST_SPACES;
	for (size_t tried = 0; tried < MOST_SPACES; tried++) {
		size_t i = (observer->latest + tried) % MOST_SPACES;
		if (!observer->countdowns[i].interval)
			unused = i;
		else if (observer->countdowns[i].bytes - passed <= size)
			return &observer->countdowns[observer->latest = i];
	}
	observer->countdowns[unused] = (struct countdown){passed + size, observer->first_interval};
	return &observer->countdowns[observer->latest = unused];
}

/* Moves the countdown, which counts from the object's start, to the first point past it. Returns what the
 * object stands for. One that could not have been missed stands for itself, and takes no part in the count.
 */
static uint64_t pass_object(struct observer *observer, struct countdown *countdown, size_t size)
{
	uint64_t weight = 0;
	if (size >= countdown->interval * 3 / 2) {
		countdown->bytes += size;
		return size;
	}
	while (countdown->bytes <= size) {
		weight += countdown->interval;
		countdown->interval = MAX(allocation_interval(), SHORTEST_INTERVAL);
		countdown->bytes +=
			(uint64_t)((0.5 + erand48(observer->random)) * (double)countdown->interval);
	}
	return weight;
}

static uint64_t weigh_regular_object(struct observer *observer, uint64_t passed, size_t size)
{
	struct countdown *countdown = find_countdown(observer, passed, size);
	countdown->bytes -= passed;
	uint64_t weight = pass_object(observer, countdown, size);
	countdown->bytes = MAX(countdown->bytes, size + SHORTEST_DISTANCE);
	observer->next_distance = countdown->bytes - size;
	return weight;
}

/* The bytes would not tell the spaces for large objects apart. So V8 reports each of those, and they share
 * one countdown. 0 if the object is not picked. */
static uint64_t weigh_large_object(struct observer *observer, size_t size)
{
	uint64_t weight = pass_object(observer, &observer->large, size);
	observer->large.bytes -= size;
	observer->next_distance = SHORTEST_DISTANCE;
	return weight;
}

static void on_step(struct v8_observer *self, int bytes_since_last, uint64_t address, size_t size)
{
	struct observer *observer = self->owner;
	uint64_t weight = size > LARGEST_REGULAR_OBJECT
	                          ? weigh_large_object(observer, size)
	                          : weigh_regular_object(observer, bytes_since_last, size);
	if (weight)
		observer->on_sample(observer->context, address + V8_POINTER_TAG, size, weight);
}

/* V8 calls this right after on_step, and counts from the sampled object's end. */
static intptr_t next_distance(struct v8_observer *self)
{
	return (intptr_t)((struct observer *)self->owner)->next_distance;
}

/* The word that V8 has set in the stand-in. */
static struct v8_sampler *find_sampler(const struct observer *observer)
{
	for (size_t i = PROFILER_SNAPSHOTS_END + 1; i < STAND_IN_WORDS; i++)
		if (observer->stand_in[i])
			return (struct v8_sampler *)(uintptr_t)observer->stand_in[i];
	return NULL;
}

bool observer_start(struct observer *observer, void *isolate, observer_callback *on_sample, void *context)
{
	static const struct v8_observer_methods methods = {.step = on_step, .next_distance = next_distance};
	const uint64_t *profiler = heap_api.profiler(isolate);
	uint64_t interval = MAX(allocation_interval(), SHORTEST_INTERVAL);
	*observer = (struct observer){on_sample, context, .first_interval = interval,
	                              .large = {interval / 2, interval}};
	uint64_t seed = clock_now();
	memcpy(observer->random, &seed, sizeof(observer->random));
	observer->stand_in[PROFILER_OBJECT_IDS] = profiler[PROFILER_OBJECT_IDS];
	/* A profiler that seems to have a snapshot does not make a new table of names as it stops. */
	observer->stand_in[PROFILER_SNAPSHOTS_END] = sizeof(void *);
	struct v8_sampler *sampler =
		heap_api.start_sampling(observer->stand_in, interval, 0, 0) ? find_sampler(observer) : NULL;
	if (!sampler || sampler->isolate != isolate || sampler->observer.owner != sampler ||
	    sampler->observer.heap != sampler->heap || sampler->observer.step_size != interval ||
	    sampler->observer.interval != interval) {
		observer_stop(observer);
		return false;
	}
	sampler->observer.owner = observer;
	sampler->observer.methods = &methods;
	return true;
}

void observer_stop(struct observer *observer)
{
	heap_api.stop_sampling(observer->stand_in);
}
