#include "convert/analysis/stalls.h"

#include "common/base/clock.h"

/* Idle waits that are too short to be seen one by one come as one sample every few milliseconds. */
#define SHORTEST_STALL (20 * MILLISECOND)
enum { STALLS_KEPT = 100 };

/* A thread that may turn out to run an event loop. */
struct loop {
	bool is_loop;
	uint64_t busy_since;           /* the end of its last idle wait; 0 if there has been none */
	VECTOR(struct moment) moments; /* since then */
};

static struct loop *find_loop(struct stalls *stalls, int32_t tid)
{
	struct loop *loop = int_map_get_pointer(&stalls->loops, tid) ?: xcalloc(1, sizeof(*loop));
	int_map_set_pointer(&stalls->loops, tid, loop);
	return loop;
}

static void keep_if_among_longest(struct stalls *stalls, struct stall stall)
{
	vector_push(&stalls->longest, stall);
	struct stall *at = vector_last(&stalls->longest);
	for (; at > stalls->longest.items && at[-1].time.length < stall.time.length; at--)
		*at = at[-1];
	*at = stall;
	if (stalls->longest.count > STALLS_KEPT) {
		vector_free(&vector_last(&stalls->longest)->moments);
		stalls->longest.count--;
	}
}

/* A wait is read a little after the CPU samples that follow it, which therefore stay. */
static void end_busy_stretch(struct stalls *stalls, struct loop *loop, uint64_t end)
{
	struct stall stall = {{loop->busy_since, end - MIN(end, loop->busy_since)}};
	uint64_t weight = 0;
	size_t later = 0;
	vector_each (moment, &loop->moments) {
		if (moment->time >= end) {
			loop->moments.items[later++] = *moment;
		} else if (stall.time.length >= SHORTEST_STALL) {
			weight += moment->weight;
			vector_push(&stall.moments, *moment);
		}
	}
	loop->moments.count = later;
	/* Where samples were lost or left out, so may idle waits have been. */
	if (!loop->busy_since || weight <= stall.time.length / 2) {
		vector_free(&stall.moments);
		return;
	}
	stalls->count++;
	stalls->total_length += stall.time.length;
	keep_if_among_longest(stalls, stall);
}

void stalls_add_idle(struct stalls *stalls, const struct sample *sample)
{
	struct loop *loop = find_loop(stalls, sample->tid);
	stalls->has_waits = true;
	end_busy_stretch(stalls, loop, sample->time);
	loop->busy_since = sample->time + sample->weight;
}

static bool runs_on_event_loop(const struct profile *profile)
{
	vector_each (site, &profile->path)
		if (presentation_of(profile_function_at(profile, *site)->runtime)->has_event_loop)
			return true;
	return false;
}

void stalls_add_work(struct stalls *stalls, const struct profile *profile, const struct input *input,
                     const struct sample *sample)
{
	stalls->has_waits |= sample->wait != WAIT_NONE;
	if (!stalls->has_waits || events_find(input->events, sample->event).unit != UNIT_NANOSECONDS)
		return;
	struct loop *loop = find_loop(stalls, sample->tid);
	loop->is_loop = loop->is_loop || runs_on_event_loop(profile);
	if (loop->is_loop)
		vector_push(&loop->moments,
		            (struct moment){sample->time, sample->weight, profile->last_entry,
		                            profile->entries.items[profile->last_entry].track});
}

struct causes causes_of_stall(const struct stall *stall, const struct profile *profile)
{
	CLEANUP(int_map_free) struct int_map weights = {0};
	struct causes causes = {0};
	vector_each (moment, &stall->moments)
		int_map_set(&weights, moment->entry, int_map_get(&weights, moment->entry) + moment->weight);
	vector_each (moment, &stall->moments) {
		struct sample_sum sum = {.weight = int_map_get(&weights, moment->entry)};
		if (sum.weight)
			causes_add(&causes, profile, moment->entry, &sum);
		int_map_set(&weights, moment->entry, 0);
	}
	causes_settle(&causes);
	return causes;
}

static void loop_free(void *pointer)
{
	struct loop *loop = pointer;
	vector_free(&loop->moments);
	free(loop);
}

void stalls_free(struct stalls *stalls)
{
	vector_each (stall, &stalls->longest)
		vector_free(&stall->moments);
	vector_free(&stalls->longest);
	int_map_free_pointers(&stalls->loops, loop_free);
}
