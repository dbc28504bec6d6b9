/* Chrome's trace events, for Perfetto: a flame chart for each thread. A frame is one slice for as long as
 * consecutive samples have it, and the slice's `samples` counts those in which it is the leaf. */
#include "convert/profile/timeline.h"
#include "convert/write/escape.h"
#include "convert/write/format.h"
#include "convert/write/json_stream.h"

/* Times are in microseconds. A thread is taken to have paused if a sample is this many periods late. */
enum { TIME_DECIMALS = 3, PERIODS_IN_A_PAUSE = 2 };

struct slice {
	uint32_t function;
	uint64_t samples;
};

struct trace {
	struct writing *writing;
	struct json_stream json;
	struct rendered functions;
	const struct lane *lane;
	VECTOR(struct slice) open;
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
	json_put_text(&json, "cat", runtime_names[function->runtime]);
}

static void start_slice_event(struct trace *trace, const char *phase, uint32_t function, uint64_t time)
{
	start_event(trace, phase);
	json_put_fixed(&trace->json, "ts", time, TIME_DECIMALS);
	json_start_value(&trace->json, NULL);
	put_rendered(trace->writing, &trace->functions, function, render_function);
}

static void close_slices(struct trace *trace, size_t kept, uint64_t time)
{
	for (; trace->open.count > kept; trace->open.count--) {
		struct slice slice = *vector_last(&trace->open);
		start_slice_event(trace, "\"E\"", slice.function, time);
		if (slice.samples) {
			json_open(&trace->json, "args", '{');
			json_put_int(&trace->json, "samples", (int64_t)slice.samples);
			json_close(&trace->json, '}');
		}
		json_close(&trace->json, '}');
	}
}

static void put_stack(struct trace *trace, struct stack stack, uint64_t time, uint64_t samples)
{
	const struct site *sites = trace->writing->profile->sites.items;
	size_t depth = 0;
	while (depth < MIN(stack.depth, trace->open.count) &&
	       trace->open.items[depth].function == sites[stack.sites[depth]].function)
		depth++;
	close_slices(trace, depth, time);
	for (; depth < stack.depth; depth++) {
		vector_push(&trace->open, (struct slice){sites[stack.sites[depth]].function});
		start_slice_event(trace, "\"B\"", vector_last(&trace->open)->function, time);
		json_close(&trace->json, '}');
	}
	vector_slot(&trace->open, stack.depth - 1)->samples += samples;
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

static void put_lane(struct trace *trace, const struct timeline *timeline, const struct lane *lane)
{
	const struct profile *profile = timeline->profile;
	const struct moment *end = lane->moments + lane->count;
	AUTO_FREE char *name = lane_name(timeline, lane);
	trace->lane = lane;
	put_name(trace, "process_name", profile_text(profile, lane->process_name));
	put_name(trace, "thread_name", name);
	for (const struct moment *moment = lane->moments; moment < end; moment++) {
		uint64_t length = moment_length(timeline, lane, moment);
		put_stack(trace, profile_stack(profile, profile->entries.items[moment->entry].stack),
		          moment->time, moment_samples(timeline, moment));
		if (moment + 1 == end || moment[1].time - moment->time > PERIODS_IN_A_PAUSE * length)
			close_slices(trace, 0, moment->time + length);
	}
}

static void write_trace(struct writing *writing)
{
	CLEANUP(timeline_free) struct timeline timeline;
	struct trace trace = {writing, {&writing->text, writing->output}};
	timeline_init(&timeline, writing->profile);
	json_open(&trace.json, NULL, '{');
	json_open(&trace.json, "traceEvents", '[');
	vector_each (lane, &timeline.lanes)
		put_lane(&trace, &timeline, lane);
	json_close(&trace.json, ']');
	json_close(&trace.json, '}');
	json_finish(&trace.json);
	rendered_free(&trace.functions);
	vector_free(&trace.open);
}

const struct format trace_format = {
	.name = "trace",
	.extensions = {"trace.json", "trace", "perfetto.json"},
	.needs = {false, DETAIL_DEBUG_FILES},
	.plumbing = PLUMBING_FOLDED,
	.needs_moments = true,
	.write = write_trace,
};
