/* Chrome's trace events, for Perfetto: a flame chart for each thread. A frame is one slice for as long as
 * consecutive samples have it, and the slice's `samples` is the weight of those in which it is the leaf. */
#include "common/base/clock.h"
#include "convert/profile/timeline.h"
#include "convert/write/format.h"
#include "convert/write/json_stream.h"
#include "convert/write/numbers.h"
#include "convert/write/rendered.h"

/* A thread is taken to have paused if a sample is this many periods late. */
enum { PERIODS_IN_A_PAUSE = 2 };

struct trace {
	struct writing *writing;
	struct json_stream json;
	struct rendered functions;
	const struct timeline *timeline;
	const struct lane *lane;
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

static struct stack stack_at(const struct trace *trace, size_t moment)
{
	const struct profile *profile = trace->timeline->profile;
	return profile_stack(profile, profile->entries.items[trace->lane->moments[moment].entry].stack);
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
	if (!moment || length_at(trace, moment) <= length_at(trace, moment - 1))
		return time;
	uint64_t gap = time - MIN(time, trace->starts.items[moment - 1] + length_at(trace, moment - 1));
	return time - MIN(gap, length_at(trace, moment) - length_at(trace, moment - 1));
}

static bool pauses_after(const struct trace *trace, size_t moment)
{
	const uint64_t *starts = trace->starts.items;
	return moment + 1 == trace->lane->count ||
	       starts[moment + 1] - starts[moment] > PERIODS_IN_A_PAUSE * length_at(trace, moment);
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
static void put_slice(struct trace *trace, size_t first, size_t depth)
{
	const uint64_t *starts = trace->starts.items;
	uint64_t weight = 0;
	size_t last = first;
	for (;; last++) {
		if (stack_at(trace, last).depth == depth + 1)
			weight += trace->lane->moments[last].weight;
		if (trace->kept.items[last + 1] <= depth)
			break;
	}
	uint64_t start = starts[first],
		 end = pauses_after(trace, last) ? starts[last] + length_at(trace, last) : starts[last + 1];
	start_event(trace, "\"X\"");
	json_put_count(&trace->json, "ts", start / MICROSECOND);
	json_put_count(&trace->json, "dur", end / MICROSECOND - start / MICROSECOND);
	json_start_value(&trace->json, NULL);
	put_rendered(trace->writing, &trace->functions,
	             trace->timeline->profile->sites.items[stack_at(trace, first).sites[depth]].function,
	             render_function);
	if (weight) {
		json_open(&trace->json, "args", '{');
		json_put_double(&trace->json, "samples", weight_in_samples(weight, &trace->lane->all));
		json_close(&trace->json, '}');
	}
	json_close(&trace->json, '}');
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
	for (size_t moment = 0; moment < lane->count; moment++)
		for (size_t depth = trace->kept.items[moment]; depth < stack_at(trace, moment).depth; depth++)
			put_slice(trace, moment, depth);
}

static void write_trace(struct writing *writing)
{
	CLEANUP(timeline_free) struct timeline timeline;
	struct trace trace = {writing, {&writing->text, writing->output}, .timeline = &timeline};
	timeline_init(&timeline, writing->profile);
	json_open(&trace.json, NULL, '{');
	json_open(&trace.json, "traceEvents", '[');
	vector_each (lane, &timeline.lanes)
		put_lane(&trace, lane);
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
