/* A wait that is too short for its stack to be copied has a true time, but its kind is a guess. It may be the
 * moment between two requests, or a collector's handshake in the midst of one. So each loop is followed in
 * two ways, with and without ending a stall at such a wait. The first holds for a loop that is seen to have
 * short idle waits. */
#include "convert/analysis/stalls.h"

#include "common/base/clock.h"

#define SHORTEST_STALL (20 * MILLISECOND)
#define SHORT_WAIT (3 * MILLISECOND)
enum { STALLS_KEPT = 100, SHORT_WAITS_OF_A_BUSY_LOOP = 2 };

struct follower {
	uint64_t busy_since;           /* the end of the last idle wait; 0 if there has been none */
	VECTOR(struct moment) moments; /* since then */
	struct stall_list stalls;
};

/* A thread that may turn out to run an event loop. */
struct loop {
	bool is_loop;
	uint64_t short_idle_waits;
	struct follower split_at_guesses, whole;
};

static struct loop *find_loop(struct stalls *stalls, int32_t tid)
{
	size_t number = int_map_get(&stalls->by_thread, tid) ?: stalls->loops.count + 1;
	int_map_set(&stalls->by_thread, tid, number);
	return vector_slot(&stalls->loops, number - 1);
}

static void keep_if_among_longest(struct stall_list *list, struct stall stall)
{
	vector_push(&list->longest, stall);
	struct stall *at = vector_last(&list->longest);
	for (; at > list->longest.items && at[-1].time.length < stall.time.length; at--)
		*at = at[-1];
	*at = stall;
	if (list->longest.count > STALLS_KEPT) {
		vector_free(&vector_last(&list->longest)->moments);
		list->longest.count--;
	}
}

/* A wait is read a little after the CPU samples that follow it, which therefore stay. */
static void end_stretch(struct follower *follower, const struct sample *wait)
{
	uint64_t start = follower->busy_since, end = wait->time, weight = 0;
	struct stall stall = {{start, start ? end - MIN(end, start) : 0}};
	size_t later = 0;
	vector_each (moment, &follower->moments) {
		if (moment->time >= end) {
			follower->moments.items[later++] = *moment;
		} else if (stall.time.length >= SHORTEST_STALL) {
			weight += moment->weight;
			vector_push(&stall.moments, *moment);
		}
	}
	follower->moments.count = later;
	follower->busy_since = end + wait->weight;
	/* Where samples were lost or left out, so may idle waits have been. */
	if (weight <= stall.time.length / 2) {
		vector_free(&stall.moments);
		return;
	}
	follower->stalls.count++;
	follower->stalls.total_length += stall.time.length;
	keep_if_among_longest(&follower->stalls, stall);
}

static bool runs_on_event_loop(const struct profile *profile)
{
	vector_each (site, &profile->path)
		if (presentation_of(profile_function_at(profile, *site)->runtime)->has_event_loop)
			return true;
	return false;
}

static bool kind_is_guessed(const struct sample *sample, const struct frame_table *table)
{
	return sample->wait && sample->wait != WAIT_RUNNABLE &&
	       (sample->is_accounted || !sample->frames.count ||
	        frame_table_get(table, sample->frames.items->id)->approximate);
}

void stalls_add(struct stalls *stalls, const struct profile *profile, const struct input *input,
                const struct sample *sample)
{
	stalls->has_waits |= sample->wait != WAIT_NONE;
	if (!stalls->has_waits || events_find(input->events, sample->event).unit != UNIT_NANOSECONDS)
		return;
	struct loop *loop = find_loop(stalls, sample->tid);
	bool is_guess = kind_is_guessed(sample, input->table), is_idle = sample->wait == WAIT_IDLE;
	if (is_idle || is_guess)
		end_stretch(&loop->split_at_guesses, sample);
	if (is_idle && !is_guess) {
		end_stretch(&loop->whole, sample);
		loop->short_idle_waits += sample->weight < SHORT_WAIT;
	}
	loop->is_loop = loop->is_loop || (!is_idle && runs_on_event_loop(profile));
	if (is_idle || !loop->is_loop)
		return;
	struct moment moment = {sample->time, sample->weight, profile->last_entry,
	                        profile->entries.items[profile->last_entry].track};
	vector_push(&loop->whole.moments, moment);
	if (!is_guess)
		vector_push(&loop->split_at_guesses.moments, moment);
}

void stalls_finish(struct stalls *stalls)
{
	vector_each (loop, &stalls->loops) {
		bool is_busy = loop->short_idle_waits >= SHORT_WAITS_OF_A_BUSY_LOOP;
		struct stall_list *list = is_busy ? &loop->split_at_guesses.stalls : &loop->whole.stalls;
		stalls->found.count += list->count;
		stalls->found.total_length += list->total_length;
		vector_each (stall, &list->longest)
			keep_if_among_longest(&stalls->found, *stall);
		list->longest.count = 0;
	}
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

static void stall_list_free(struct stall_list *list)
{
	vector_each (stall, &list->longest)
		vector_free(&stall->moments);
	vector_free(&list->longest);
}

static void follower_free(struct follower *follower)
{
	vector_free(&follower->moments);
	stall_list_free(&follower->stalls);
}

void stalls_free(struct stalls *stalls)
{
	vector_each (loop, &stalls->loops) {
		follower_free(&loop->split_at_guesses);
		follower_free(&loop->whole);
	}
	vector_free(&stalls->loops);
	int_map_free(&stalls->by_thread);
	stall_list_free(&stalls->found);
}
