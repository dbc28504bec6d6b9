#include "convert/profile/timeline.h"

#include "common/base/clock.h"
#include "common/base/sort.h"

/* Above the kernel's largest thread id. */
enum { TID_STEP = 10000000 };

static uint64_t event_key(const struct lane *lane)
{
	return (uint64_t)lane->track->side << 32 | lane->track->event;
}

/* The first lane of each event gathers the sum for the others. */
static void sum_up_events(struct timeline *timeline)
{
	CLEANUP(int_map_free) struct int_map sums = {0};
	vector_each (lane, &timeline->lanes) {
		struct sample_sum *all = int_map_get_pointer(&sums, event_key(lane)) ?: &lane->all;
		int_map_set_pointer(&sums, event_key(lane), all);
		sum_add(all, &lane->sum);
	}
	vector_each (lane, &timeline->lanes)
		lane->all = *(const struct sample_sum *)int_map_get_pointer(&sums, event_key(lane));
}

static void make_up_moments(struct timeline *timeline, struct profile *profile, uint64_t samples)
{
	AUTO_FREE uint64_t *clocks = xcalloc(profile->tracks.count + 1, sizeof(*clocks));
	timeline->made_up_length = MIN(MILLISECOND, INT64_MAX / MAX(samples, 1));
	timeline->start = timeline->end = 0;
	vector_each (entry, &profile->entries) {
		struct moment moment = {clocks[entry->track], entry->sum.weight,
		                        entry - profile->entries.items, entry->track};
		vector_push(&profile->moments, moment);
		clocks[entry->track] +=
			moment_length(timeline, &timeline->lanes.items[entry->track], &moment);
		timeline->end = MAX(timeline->end, clocks[entry->track]);
	}
}

/* While the lanes are still in the order of the tracks. */
static void deal_moments(struct timeline *timeline, struct profile *profile)
{
	struct moment *next = timeline->moments = xcalloc(profile->moments.count + 1, sizeof(*next));
	vector_sort_by(&profile->moments, time);
	vector_each (moment, &profile->moments)
		timeline->lanes.items[moment->track].count++;
	vector_each (lane, &timeline->lanes) {
		lane->moments = next;
		next += lane->count;
		lane->count = 0;
	}
	vector_each (moment, &profile->moments) {
		struct lane *lane = &timeline->lanes.items[moment->track];
		lane->moments[lane->count++] = *moment;
	}
	vector_free(&profile->moments);
}

static int compare_lanes(const void *left, const void *right)
{
	const struct lane *a = left, *b = right;
	return COMPARE(weight_in_samples(b->sum.weight, &b->all), weight_in_samples(a->sum.weight, &a->all))
	               ?: COMPARE(a->track, b->track);
}

static void name_lanes(struct timeline *timeline)
{
	CLEANUP(int_map_free) struct int_map uses = {0}, process_names = {0};
	vector_each (lane, &timeline->lanes) {
		const struct track *track = lane->track;
		int64_t tid = MAX(track->tid, 1), earlier = (int64_t)int_map_get(&uses, tid);
		int_map_set(&uses, tid, earlier + 1);
		lane->unique_tid = tid + earlier * TID_STEP;
		if (!earlier && (track->tid == track->pid || !int_map_get(&process_names, track->pid)))
			int_map_set(&process_names, track->pid, track->name);
		timeline->has_several_events |= track->event != timeline->lanes.items->track->event;
	}
	vector_each (lane, &timeline->lanes)
		lane->process_name = int_map_get(&process_names, lane->track->pid);
}

void timeline_init(struct timeline *timeline, struct profile *profile)
{
	uint64_t samples = 0;
	*timeline = (struct timeline){profile, .start = profile->first_time, .end = profile->last_time};
	vector_each (track, &profile->tracks)
		vector_push(&timeline->lanes,
		            (struct lane){track, .is_clock = profile_event(profile, track->event).unit ==
		                                             UNIT_NANOSECONDS});
	vector_each (entry, &profile->entries) {
		sum_add(&timeline->lanes.items[entry->track].sum, &entry->sum);
		samples += entry->sum.samples;
	}
	sum_up_events(timeline);
	if (!profile->moments.count)
		make_up_moments(timeline, profile, samples);
	deal_moments(timeline, profile);
	vector_sort(&timeline->lanes, compare_lanes);
	name_lanes(timeline);
}

void timeline_free(struct timeline *timeline)
{
	vector_free(&timeline->lanes);
	free(timeline->moments);
}

uint64_t moment_length(const struct timeline *timeline, const struct lane *lane, const struct moment *moment)
{
	if (!timeline->made_up_length && lane->is_clock && lane->all.has_periods)
		return moment->weight;
	return (uint64_t)(weight_in_samples(moment->weight, &lane->all) *
	                  (double)(timeline->made_up_length ?: MILLISECOND));
}

char *lane_name(const struct timeline *timeline, const struct lane *lane)
{
	const struct track *track = lane->track;
	const char *name = track->name ? profile_text(timeline->profile, track->name) : "unnamed thread";
	if (!timeline->has_several_events)
		return xstrdup(name);
	return xformat("%s, %s", name, profile_text(timeline->profile, track->event));
}
