#include "convert/write/waits.h"

#include "common/base/clock.h"

char *wait_label(enum wait_kind kind)
{
	return xformat("[%s]", wait_kind_names[kind]);
}

double mean_cpu_sample(const struct profile *profile)
{
	struct sample_sum sum = {0};
	vector_each (entry, &profile->entries)
		if (!entry->wait && profile_event(profile, profile->tracks.items[entry->track].event).unit ==
		                            UNIT_NANOSECONDS)
			sum_add(&sum, &entry->sum);
	return sum.has_periods ? (double)sum.weight / (double)sum.samples : MILLISECOND;
}

static bool has_waits(const struct profile *profile)
{
	vector_each (entry, &profile->entries)
		if (entry->wait)
			return true;
	return false;
}

void join_cpu_time_and_waits(struct profile *profile)
{
	if (!has_waits(profile))
		return;
	CLEANUP(intern_free) struct intern_table joined = {0};
	AUTO_FREE uint32_t *new_index = xcalloc(profile->tracks.count, sizeof(*new_index));
	uint32_t wall = intern_string(&profile->strings, WALL_EVENT);
	events_add(&profile->events, wall, EVENT_WALL);
	for (size_t i = 0; i < profile->tracks.count; i++) {
		struct track track = profile->tracks.items[i];
		if (event_is_wall_time(profile_event(profile, track.event).kind))
			track.event = wall;
		uint32_t key[] = {track.pid, track.tid, track.name, track.event};
		new_index[i] = intern(&joined, key, sizeof(key)) - 1;
		profile->tracks.items[new_index[i]] = track;
	}
	profile->tracks.count = intern_count(&joined);
	vector_each (entry, &profile->entries)
		entry->track = new_index[entry->track];
	vector_each (moment, &profile->moments)
		moment->track = new_index[moment->track];
}
