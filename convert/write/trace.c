/* Chrome's trace events, for Perfetto: a flame chart for each thread. A frame is one slice for as long as
 * consecutive samples have it, and the slice's `samples` is the weight of those in which it is the leaf. A
 * wait is among the thread's CPU samples, with a slice for its kind on top. Allocations have a chart of their
 * own, in `bytes`, and a counter for each process. */
#include "common/base/clock.h"
#include "common/base/sort.h"
#include "convert/profile/timeline.h"
#include "convert/write/format.h"
#include "convert/write/json_stream.h"
#include "convert/write/numbers.h"
#include "convert/write/rendered.h"
#include "convert/write/waits.h"

/* A thread is taken to have paused if a sample is this many periods late. */
enum { PERIODS_IN_A_PAUSE = 2 };

struct trace {
	struct writing *writing;
	struct json_stream json;
	struct rendered functions;
	const struct timeline *timeline;
	const struct lane *lane;
	double cpu_sample;       /* see mean_cpu_sample */
	VECTOR(uint64_t) starts; /* of the lane's moments */
	/* For each of the lane's moments, and one past them: how many frames go on from the one before. */
	VECTOR(uint32_t) kept;
};

static void start_event(struct trace *trace, const char *phase)
{
	json_open(&trace->json, NULL, '{');
	json_put_raw(&trace->json, "ph", phase);
	json_put_int(&trace->json, "pid", MAX(trace->lane->track->pid, 1));
	json_put_int(&trace->json, "tid", trace->lane->unique_tid);
}

static void render_function(struct buffer *out, const struct writing *writing, uint32_t index)
{
	const struct function *function = &writing->profile->functions.items[index];
	struct json_stream json = {out};
	json_put_text(&json, "name", profile_text(writing->profile, function->label));
	json_put_text(&json, "cat", runtime_name(function->runtime));
}

static const struct entry *entry_at(const struct trace *trace, size_t moment)
{
	return &trace->timeline->profile->entries.items[trace->lane->moments[moment].entry];
}

static struct stack stack_at(const struct trace *trace, size_t moment)
{
	return profile_stack(trace->timeline->profile, entry_at(trace, moment)->stack);
}

static bool is_in_bytes(const struct profile *profile, const struct track *track)
{
	return profile_event(profile, track->event).unit == UNIT_BYTES;
}

static uint64_t length_at(const struct trace *trace, size_t moment)
{
	return moment_length(trace->timeline, trace->lane, &trace->lane->moments[moment]);
}

/* A sample that outweighs the one before it, as after a timer's overrun, reaches back into the gap between
 * them. */
static uint64_t find_start(const struct trace *trace, size_t moment)
{
	uint64_t time = trace->lane->moments[moment].time;
	if (!moment || entry_at(trace, moment)->wait ||
	    length_at(trace, moment) <= length_at(trace, moment - 1))
		return time;
	uint64_t gap = time - MIN(time, trace->starts.items[moment - 1] + length_at(trace, moment - 1));
	return time - MIN(gap, length_at(trace, moment) - length_at(trace, moment - 1));
}

static bool pauses_after(const struct trace *trace, size_t moment)
{
	const uint64_t *starts = trace->starts.items;
	unsigned periods = entry_at(trace, moment)->wait ? 1 : PERIODS_IN_A_PAUSE;
	return moment + 1 == trace->lane->count ||
	       starts[moment + 1] - starts[moment] > periods * length_at(trace, moment);
}

static uint32_t count_kept_after(const struct trace *trace, size_t moment)
{
	if (pauses_after(trace, moment))
		return 0;
	const struct site *sites = trace->timeline->profile->sites.items;
	struct stack a = stack_at(trace, moment), b = stack_at(trace, moment + 1);
	uint32_t depth = 0;
	while (depth < MIN(a.depth, b.depth) &&
	       sites[a.sites[depth]].function == sites[b.sites[depth]].function)
		depth++;
	return depth;
}

/* Times are whole microseconds, so that no reader's rounding can push a slice out of its parent. */
static void start_slice(struct trace *trace, size_t first, size_t last)
{
	const uint64_t *starts = trace->starts.items;
	uint64_t start = starts[first],
		 end = pauses_after(trace, last) ? starts[last] + length_at(trace, last) : starts[last + 1];
	start_event(trace, "\"X\"");
	json_put_count(&trace->json, "ts", start / MICROSECOND);
	json_put_count(&trace->json, "dur", end / MICROSECOND - start / MICROSECOND);
}

static void put_self_weight(struct trace *trace, uint64_t weight)
{
	bool is_wall = profile_event(trace->timeline->profile, trace->lane->track->event).kind == EVENT_WALL;
	json_open(&trace->json, "args", '{');
	json_put_double(&trace->json, "samples",
	                is_wall ? (double)weight / trace->cpu_sample
	                        : weight_in_samples(weight, &trace->lane->all));
	if (is_in_bytes(trace->timeline->profile, trace->lane->track))
		json_put_count(&trace->json, "bytes", weight);
	json_close(&trace->json, '}');
}

static bool has_kind_or_type(const struct entry *entry)
{
	return entry->wait || entry->type;
}

static void put_slice(struct trace *trace, size_t first, size_t depth)
{
	uint64_t weight = 0;
	size_t last = first;
	for (;; last++) {
		if (stack_at(trace, last).depth == depth + 1 && !has_kind_or_type(entry_at(trace, last)))
			weight += trace->lane->moments[last].weight;
		if (trace->kept.items[last + 1] <= depth)
			break;
	}
	start_slice(trace, first, last);
	json_start_value(&trace->json, NULL);
	put_rendered(trace->writing, &trace->functions,
	             trace->timeline->profile->sites.items[stack_at(trace, first).sites[depth]].function,
	             render_function);
	if (weight)
		put_self_weight(trace, weight);
	json_close(&trace->json, '}');
}

static void put_kind_or_type(struct trace *trace, size_t moment)
{
	const struct entry *entry = entry_at(trace, moment);
	if (!has_kind_or_type(entry))
		return;
	AUTO_FREE char *wait = entry->wait ? wait_label(entry->wait) : NULL;
	start_slice(trace, moment, moment);
	json_put_text(&trace->json, "name", wait ?: profile_text(trace->timeline->profile, entry->type));
	json_put_text(&trace->json, "cat", wait ? "wait" : "type");
	put_self_weight(trace, trace->lane->moments[moment].weight);
	json_close(&trace->json, '}');
}

/* The running total of each process's bytes, by event. */
static void put_counters(struct trace *trace)
{
	const struct profile *profile = trace->timeline->profile;
	CLEANUP(free_indirect) VECTOR(struct moment) all = {0};
	CLEANUP(int_map_free) struct int_map totals = {0};
	vector_each (lane, &trace->timeline->lanes)
		for (size_t i = 0; is_in_bytes(profile, lane->track) && i < lane->count; i++)
			vector_push(&all, lane->moments[i]);
	vector_sort_by(&all, time);
	vector_each (moment, &all) {
		const struct track *track = &profile->tracks.items[moment->track];
		uint64_t key = (uint64_t)track->event << 32 | (uint32_t)track->pid;
		int_map_set(&totals, key, int_map_get(&totals, key) + moment->weight);
		json_open(&trace->json, NULL, '{');
		json_put_raw(&trace->json, NULL, "\"ph\":\"C\",\"cat\":\"memory\"");
		json_put_int(&trace->json, "pid", MAX(track->pid, 1));
		json_put_int(&trace->json, "tid", MAX(track->tid, 1));
		json_put_count(&trace->json, "ts", moment->time / MICROSECOND);
		json_put_text(&trace->json, "name", profile_text(profile, track->event));
		json_open(&trace->json, "args", '{');
		json_put_count(&trace->json, "bytes", int_map_get(&totals, key));
		json_close(&trace->json, '}');
		json_close(&trace->json, '}');
	}
}

static void put_name(struct trace *trace, const char *what, const char *name)
{
	start_event(trace, "\"M\"");
	json_put_raw(&trace->json, NULL, "\"ts\":0,\"cat\":\"__metadata\"");
	json_put_text(&trace->json, "name", what);
	json_open(&trace->json, "args", '{');
	json_put_text(&trace->json, "name", name);
	json_close(&trace->json, '}');
	json_close(&trace->json, '}');
}

/* A slice comes before those inside it, which is how readers nest two that have the same times. */
static void put_lane(struct trace *trace, const struct lane *lane)
{
	AUTO_FREE char *name = lane_name(trace->timeline, lane);
	trace->lane = lane;
	put_name(trace, "process_name", profile_text(trace->timeline->profile, lane->process_name));
	put_name(trace, "thread_name", name);
	trace->starts.count = trace->kept.count = 0;
	for (size_t moment = 0; moment < lane->count; moment++)
		vector_push(&trace->starts, find_start(trace, moment));
	vector_push(&trace->kept, 0);
	for (size_t moment = 0; moment < lane->count; moment++)
		vector_push(&trace->kept, count_kept_after(trace, moment));
	for (size_t moment = 0; moment < lane->count; moment++) {
		for (size_t depth = trace->kept.items[moment]; depth < stack_at(trace, moment).depth; depth++)
			put_slice(trace, moment, depth);
		put_kind_or_type(trace, moment);
	}
}

static void write_trace(struct writing *writing)
{
	CLEANUP(timeline_free) struct timeline timeline;
	struct trace trace = {writing, {&writing->text, writing->output}, .timeline = &timeline};
	trace.cpu_sample = mean_cpu_sample(writing->profile);
	join_cpu_time_and_waits(writing->profile);
	timeline_init(&timeline, writing->profile);
	json_open(&trace.json, NULL, '{');
	json_open(&trace.json, "traceEvents", '[');
	vector_each (lane, &timeline.lanes)
		put_lane(&trace, lane);
	put_counters(&trace);
	json_close(&trace.json, ']');
	json_close(&trace.json, '}');
	json_finish(&trace.json);
	rendered_free(&trace.functions);
	vector_free(&trace.starts);
	vector_free(&trace.kept);
}

const struct format trace_format = {
	.name = "trace",
	.extensions = {"trace.json", "trace", "perfetto.json"},
	.needs = {false, DETAIL_DEBUG_FILES},
	.plumbing = PLUMBING_FOLDED,
	.needs_moments = true,
	.write = write_trace,
};
