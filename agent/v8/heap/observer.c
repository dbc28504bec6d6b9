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
/* V8 counts the bytes between two samples in an int. */
enum { LONGEST_DISTANCE = 1 << 30 };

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

/* V8 does not say which space has reached its distance, but the bytes tell. The first distance of each space
 * was drawn by V8. */
static void on_step(struct v8_observer *self, int bytes_since_last, uint64_t address, size_t size)
{
	struct observer *observer = self->owner;
	struct countdown *ended = NULL, *unused = observer->countdowns;
	for (struct countdown *each = observer->countdowns; each < observer->countdowns + MOST_SPACES;
	     each++) {
		if (!each->interval)
			unused = each;
		else if (each->bytes - (uint64_t)bytes_since_last <= size &&
		         (!ended || each->bytes < ended->bytes))
			ended = each;
	}
	uint64_t interval = ended ? ended->interval : observer->first_interval;
	observer->latest = ended ?: unused;
	observer->latest->bytes = size;
	observer->on_sample(observer->context, address + V8_POINTER_TAG, size, interval);
}

/* For x from 0 to 1, since agents do not link libm. */
static double negative_logarithm(double x)
{
	const double log_of_2 = 0.6931471805599453;
	double halvings = 0;
	for (; x < 0.5; x *= 2)
		halvings++;
	double ratio = (1 - x) / (1 + x), power = ratio, series = 0;
	for (int n = 1; n < 12; n += 2, power *= ratio * ratio)
		series += power / n;
	return halvings * log_of_2 + 2 * series;
}

/* V8 calls this right after on_step, and starts counting at the sampled object. */
static intptr_t draw_distance(struct v8_observer *self)
{
	struct observer *observer = self->owner;
	double uniform = 1 - erand48(observer->random);
	uint64_t interval = MAX(allocation_interval(), 1),
		 distance = (uint64_t)MIN(negative_logarithm(uniform) * (double)interval,
	                                  (double)LONGEST_DISTANCE);
	distance = MAX(distance, sizeof(uint64_t));
	observer->latest->bytes += distance;
	observer->latest->interval = interval;
	return (intptr_t)distance;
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
	static const struct v8_observer_methods methods = {.step = on_step, .next_distance = draw_distance};
	const uint64_t *profiler = heap_api.profiler(isolate);
	uint64_t interval = MAX(allocation_interval(), 1);
	*observer = (struct observer){on_sample, context, .first_interval = interval,
	                              .latest = observer->countdowns};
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
