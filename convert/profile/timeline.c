#include "convert/profile/timeline.h"

#include "common/base/clock.h"
#include "common/base/sort.h"

/* Above the kernel's largest thread id. */
enum { TID_STEP = 10000000 };

static void make_up_moments(struct timeline *timeline, struct profile *profile, uint64_t samples)
{
	AUTO_FREE uint64_t *clocks = xcalloc(profile->tracks.count + 1, sizeof(*clocks));
	timeline->made_up_length = MIN(MILLISECOND, INT64_MAX / MAX(samples, 1));
	timeline->start = timeline->end = 0;
	vector_each (entry, &profile->entries) {
		vector_push(&profile->moments, (struct moment){clocks[entry->track],
		                                               entry - profile->entries.items, entry->track});
		clocks[entry->track] += entry->samples * timeline->made_up_length;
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
	return COMPARE(b->samples, a->samples) ?: COMPARE(a->track, b->track);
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
		            (struct lane){track, .is_clock = profile_event_is_clock(profile, track->event)});
	vector_each (entry, &profile->entries) {
		timeline->lanes.items[entry->track].samples += entry->samples;
		timeline->lanes.items[entry->track].weight += entry->weight;
		samples += entry->samples;
	}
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

uint64_t moment_samples(const struct timeline *timeline, const struct moment *moment)
{
	return timeline->made_up_length ? timeline->profile->entries.items[moment->entry].samples : 1;
}

uint64_t moment_length(const struct timeline *timeline, const struct lane *lane, const struct moment *moment)
{
	if (timeline->made_up_length)
		return moment_samples(timeline, moment) * timeline->made_up_length;
	return lane->is_clock && lane->weight ? lane->weight / lane->samples : MILLISECOND;
}

char *lane_name(const struct timeline *timeline, const struct lane *lane)
{
	const struct track *track = lane->track;
	const char *name = track->name ? profile_text(timeline->profile, track->name) : "unnamed thread";
	if (!timeline->has_several_events)
		return xstrdup(name);
	return xformat("%s, %s", name, profile_text(timeline->profile, track->event));
}
