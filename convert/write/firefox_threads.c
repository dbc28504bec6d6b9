#include "convert/write/firefox_threads.h"

#include "common/base/clock.h"
#include "convert/write/waits.h"

/* The lanes that go into one thread. Any may be NULL, but for the first of them. */
struct thread {
	const struct lane *first, *samples, *allocations, *live;
};

/* A wait is two samples, at its start and its end, as in samply: the charts then show it throughout. */
struct row {
	uint64_t time;
	double weight;
	uint32_t node, cpu_microseconds;
};

struct moments {
	const struct moment *items;
	size_t count;
};

void put_constant_column(struct json_stream *json, const char *key, const char *value, size_t count)
{
	json_open(json, key, '[');
	while (count--)
		json_put_raw(json, NULL, value);
	json_close(json, ']');
}

static struct moments moments_of(const struct lane *lane)
{
	return lane ? (struct moments){lane->moments, lane->count} : (struct moments){0};
}

static const struct entry *entry_of(const struct firefox_threads *threads, const struct moment *moment)
{
	return &threads->timeline.profile->entries.items[moment->entry];
}

static uint32_t node_of(const struct firefox_threads *threads, const struct moment *moment)
{
	return threads->node_of_stack[entry_of(threads, moment)->stack];
}

static void put_time(const struct firefox_threads *threads, uint64_t time)
{
	json_put_fixed(threads->json, NULL, (time - threads->timeline.start) / MICROSECOND, TIME_DECIMALS);
}

static enum event_kind kind_of(const struct profile *profile, const struct track *track)
{
	return profile_event(profile, track->event).kind;
}

void firefox_threads_init(struct firefox_threads *threads, struct json_stream *json, struct profile *profile)
{
	*threads = (struct firefox_threads){json, .interval = mean_cpu_sample(profile)};
	threads->node_of_stack = xcalloc(intern_count(&profile->stacks) + 1, sizeof(uint32_t));
	vector_each (entry, &profile->entries)
		threads->wait_names[entry->wait] =
			intern_string(&profile->strings, wait_kind_names[entry->wait]);
	join_cpu_time_and_waits(profile);
	timeline_init(&threads->timeline, profile);
	vector_each (lane, &threads->timeline.lanes) {
		uint32_t *first = &threads->first_events[kind_of(profile, lane->track)];
		*first = *first ?: lane->track->event;
	}
}

static void put_samples(struct firefox_threads *threads, const struct lane *lane)
{
	struct json_stream *json = threads->json;
	const struct timeline *timeline = &threads->timeline;
	struct moments moments = moments_of(lane);
	bool has_waits = lane && kind_of(timeline->profile, lane->track) == EVENT_WALL;
	CLEANUP(free_indirect) VECTOR(struct row) rows = {0};
	vector_each (moment, &moments) {
		uint64_t length = moment_length(timeline, lane, moment);
		struct row row = {moment->time,
		                  has_waits ? (double)length / threads->interval
		                            : weight_in_samples(moment->weight, &lane->all),
		                  node_of(threads, moment)};
		if (entry_of(threads, moment)->wait) {
			row.weight /= 2;
			vector_push(&rows, row);
			row.time += length;
			if (moment + 1 < moments.items + moments.count)
				row.time = MIN(row.time, moment[1].time);
		} else {
			row.cpu_microseconds = MIN(length / MICROSECOND, UINT32_MAX);
		}
		vector_push(&rows, row);
	}
	json_open(json, "samples", '{');
	json_put_count(json, "length", rows.count);
	json_put_text(json, "weightType", "samples");
	PUT_COLUMN(json, "stack", row, &rows, json_put_int(json, NULL, row->node));
	PUT_COLUMN(json, "time", row, &rows, put_time(threads, row->time));
	if (has_waits || timeline->made_up_length || (lane && lane->all.is_uneven))
		PUT_COLUMN(json, "weight", row, &rows, json_put_double(json, NULL, row->weight));
	else
		json_put_raw(json, "weight", "null");
	if (lane && lane->is_clock)
		PUT_COLUMN(json, "threadCPUDelta", row, &rows,
		           json_put_count(json, NULL, row->cpu_microseconds));
	json_close(json, '}');
}

void firefox_put_marker_schema(struct json_stream *json)
{
	json_put_raw(json, "markerSchema",
	             "[{\"name\":\"Wait\",\"tooltipLabel\":\"Waiting: {marker.name}\",\"fields\":[],"
	             "\"display\":[\"marker-chart\",\"marker-table\",\"timeline-overview\"]}]");
}

static void put_marker_data(struct firefox_threads *threads, const struct moment *wait)
{
	json_open(threads->json, NULL, '{');
	json_put_text(threads->json, "type", "Wait");
	json_open(threads->json, "cause", '{');
	json_put_int(threads->json, "stack", node_of(threads, wait));
	json_close(threads->json, '}');
	json_close(threads->json, '}');
}

/* A marker for each wait, which is named after its kind. The phase 1 is that of an interval. */
static void put_markers(struct firefox_threads *threads, const struct lane *lane)
{
	struct json_stream *json = threads->json;
	struct moments moments = moments_of(lane);
	CLEANUP(free_indirect) VECTOR(struct moment) waits = {0};
	vector_each (moment, &moments)
		if (entry_of(threads, moment)->wait)
			vector_push(&waits, *moment);
	json_open(json, "markers", '{');
	json_put_count(json, "length", waits.count);
	PUT_COLUMN(json, "data", wait, &waits, put_marker_data(threads, wait));
	PUT_COLUMN(json, "name", wait, &waits,
	           json_put_int(json, NULL, threads->wait_names[entry_of(threads, wait)->wait]));
	PUT_COLUMN(json, "startTime", wait, &waits, put_time(threads, wait->time));
	PUT_COLUMN(json, "endTime", wait, &waits,
	           put_time(threads, wait->time + moment_length(&threads->timeline, lane, wait)));
	put_constant_column(json, "phase", "1", waits.count);
	put_constant_column(json, "category", "0", waits.count);
	json_close(json, '}');
}

static void open_table_of_bytes(struct firefox_threads *threads, const char *key, struct moments all)
{
	struct json_stream *json = threads->json;
	json_open(json, key, '{');
	json_put_count(json, "length", all.count);
	json_put_text(json, "weightType", "bytes");
	PUT_COLUMN(json, "stack", one, &all, json_put_int(json, NULL, node_of(threads, one)));
	PUT_COLUMN(json, "time", one, &all, put_time(threads, one->time));
	PUT_COLUMN(json, "weight", one, &all, json_put_count(json, NULL, one->weight));
}

static void put_allocations(struct firefox_threads *threads, struct moments all)
{
	struct json_stream *json = threads->json;
	open_table_of_bytes(threads, "jsAllocations", all);
	PUT_COLUMN(json, "className", one, &all,
	           json_put_text(json, NULL,
	                         profile_text(threads->timeline.profile, entry_of(threads, one)->type)));
	put_constant_column(json, "typeName", "\"JSObject\"", all.count);
	put_constant_column(json, "coarseType", "\"Object\"", all.count);
	put_constant_column(json, "inNursery", "false", all.count);
	json_close(json, '}');
}

/* The profiler shows as retained the native allocations whose addresses are never freed. */
static void put_live_objects(struct firefox_threads *threads, const struct thread *thread)
{
	struct json_stream *json = threads->json;
	struct moments all = moments_of(thread->live);
	open_table_of_bytes(threads, "nativeAllocations", all);
	PUT_COLUMN(json, "memoryAddress", one, &all,
	           json_put_int(json, NULL, one - threads->timeline.moments + 1));
	PUT_COLUMN(json, "threadId", one, &all, json_put_int(json, NULL, thread->first->unique_tid));
	json_close(json, '}');
}

/* A thread has room for one event of each kind, so a second clock needs a thread of its own, as a counter
 * does. */
static bool stands_apart(const struct firefox_threads *threads, const struct track *track)
{
	const struct profile *profile = threads->timeline.profile;
	enum event_kind kind = kind_of(profile, track);
	return kind == EVENT_COUNTER || track->event != threads->first_events[kind];
}

static void put_thread(struct firefox_threads *threads, const struct thread *thread)
{
	struct json_stream *json = threads->json;
	struct timeline naming = threads->timeline;
	const struct lane *lane = thread->first;
	naming.has_several_events &= stands_apart(threads, lane->track);
	AUTO_FREE char *name = lane_name(&naming, lane), *pid = xformat("%d", MAX(lane->track->pid, 1));
	json_open(json, NULL, '{');
	json_put_text(json, "name", name);
	json_put_text(json, "processName", profile_text(naming.profile, lane->process_name));
	json_put_text(json, "pid", pid);
	json_put_int(json, "tid", thread->first->unique_tid);
	json_put_bool(json, "isMainThread", thread->first->unique_tid == lane->track->pid);
	json_put_raw(json, NULL,
	             "\"processType\":\"default\",\"processStartupTime\":0,\"processShutdownTime\":null,"
	             "\"registerTime\":0,\"unregisterTime\":null,\"pausedRanges\":[]");
	put_markers(threads, thread->samples);
	put_samples(threads, thread->samples);
	if (thread->allocations)
		put_allocations(threads, moments_of(thread->allocations));
	if (thread->live)
		put_live_objects(threads, thread);
	json_close(json, '}');
}

static const struct lane **place_in_thread(struct thread *thread, enum event_kind kind)
{
	return kind == EVENT_ALLOC  ? &thread->allocations
	       : kind == EVENT_LIVE ? &thread->live
	                            : &thread->samples;
}

void firefox_put_threads(struct firefox_threads *threads)
{
	const struct profile *profile = threads->timeline.profile;
	CLEANUP(intern_free) struct intern_table keys = {0};
	CLEANUP(free_indirect) VECTOR(struct thread) all = {0};
	vector_each (lane, &threads->timeline.lanes) {
		const struct track *track = lane->track;
		uint32_t key[] = {track->pid, track->tid, track->name,
		                  stands_apart(threads, track) ? track->event : 0};
		uint32_t index = intern(&keys, key, sizeof(key)) - 1;
		struct thread *thread = vector_slot(&all, index);
		*place_in_thread(thread, kind_of(profile, track)) = lane;
		thread->first = thread->first ?: lane;
	}
	PUT_COLUMN(threads->json, "threads", thread, &all, put_thread(threads, thread));
}

void firefox_threads_free(struct firefox_threads *threads)
{
	timeline_free(&threads->timeline);
	free(threads->node_of_stack);
}
