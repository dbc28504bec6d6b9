/* speedscope's own format: one sampled profile for each thread and event, in time order. A thread's waits are
 * among its CPU samples. */
#include "config.h"
#include "convert/profile/timeline.h"
#include "convert/write/format.h"
#include "convert/write/json_stream.h"
#include "convert/write/numbers.h"
#include "convert/write/rendered.h"
#include "convert/write/waits.h"

struct speedscope {
	struct rendered stacks; /* by entry */
	/* The kind of a wait, or the type of an allocation, is a frame on top. These follow the functions. */
	struct intern_table tops;
};

/* Its id among the tops, or 0 for none. */
static uint32_t find_top(struct speedscope *speedscope, const struct profile *profile,
                         const struct entry *entry)
{
	AUTO_FREE char *wait = entry->wait ? wait_label(entry->wait) : NULL;
	return intern_string(&speedscope->tops, wait ?: profile_text(profile, entry->type));
}

static void put_frames(struct json_stream *json, struct speedscope *speedscope, const struct profile *profile)
{
	json_open(json, "frames", '[');
	vector_each (function, &profile->functions) {
		json_open(json, NULL, '{');
		json_put_text(json, "name", profile_text(profile, function->label));
		json_put_known_text(json, "file", profile_text(profile, function->file ?: function->module));
		if (function->start_line)
			json_put_int(json, "line", function->start_line);
		json_close(json, '}');
	}
	vector_each (entry, &profile->entries)
		find_top(speedscope, profile, entry);
	for (uint32_t top = 1; top <= intern_count(&speedscope->tops); top++) {
		json_open(json, NULL, '{');
		json_put_text(json, "name", intern_text(&speedscope->tops, top));
		json_close(json, '}');
	}
	json_close(json, ']');
}

static void render_stack(struct buffer *out, const struct writing *writing, uint32_t index)
{
	const struct profile *profile = writing->profile;
	const struct entry *entry = &profile->entries.items[index];
	struct stack stack = profile_stack(profile, entry->stack);
	uint32_t top = find_top(writing->state, profile, entry);
	for (size_t i = 0; i < stack.depth; i++) {
		buffer_put_u8(out, i ? ',' : '[');
		put_decimal(out, profile->sites.items[stack.sites[i]].function);
	}
	if (top) {
		buffer_put_u8(out, ',');
		put_decimal(out, (int64_t)profile->functions.count + top - 1);
	}
	buffer_put_u8(out, ']');
}

/* NULL if the lane is counted in samples of the mean weight. */
static const char *unit_of(const struct profile *profile, const struct lane *lane)
{
	struct event event = profile_event(profile, lane->track->event);
	return lane->all.has_periods && !event_is_counted_in_samples(event.kind) ? event_unit_name(event.unit)
	                                                                         : NULL;
}

static double value_of(const struct profile *profile, const struct lane *lane, uint64_t weight)
{
	return unit_of(profile, lane) ? (double)weight : weight_in_samples(weight, &lane->all);
}

/* A run of samples with one stack is written once. */
static void put_samples(struct writing *writing, struct json_stream *json, const struct lane *lane)
{
	struct speedscope *speedscope = writing->state;
	VECTOR(uint64_t) weights = {0};
	json_open(json, "samples", '[');
	for (const struct moment *moment = lane->moments; moment < lane->moments + lane->count; moment++) {
		if (!weights.count || moment->entry != moment[-1].entry) {
			json_start_value(json, NULL);
			put_rendered(writing, &speedscope->stacks, moment->entry, render_stack);
			vector_push(&weights, 0);
		}
		*vector_last(&weights) += moment->weight;
	}
	json_close(json, ']');
	json_open(json, "weights", '[');
	vector_each (weight, &weights)
		json_put_double(json, NULL, value_of(writing->profile, lane, *weight));
	json_close(json, ']');
	vector_free(&weights);
}

static void put_lane(struct writing *writing, struct json_stream *json, const struct timeline *timeline,
                     const struct lane *lane)
{
	AUTO_FREE char *name = lane_name(timeline, lane),
		       *with_ids = xformat("%s (%d/%d)", name, lane->track->pid, lane->track->tid);
	json_open(json, NULL, '{');
	json_put_text(json, "name", lane->track->tid < 0 ? name : with_ids);
	json_put_raw(json, NULL, "\"type\":\"sampled\"");
	json_put_text(json, "unit", unit_of(writing->profile, lane) ?: "none");
	json_put_int(json, "startValue", 0);
	json_put_double(json, "endValue", value_of(writing->profile, lane, lane->sum.weight));
	put_samples(writing, json, lane);
	json_close(json, '}');
}

static void write_speedscope(struct writing *writing)
{
	CLEANUP(timeline_free) struct timeline timeline;
	struct json_stream json = {&writing->text, writing->output};
	struct speedscope *speedscope = writing->state;
	join_cpu_time_and_waits(writing->profile);
	timeline_init(&timeline, writing->profile);
	json_open(&json, NULL, '{');
	json_put_text(&json, "$schema", "https://www.speedscope.app/file-format-schema.json");
	json_put_text(&json, "exporter", PACKAGE_NAME "@" PACKAGE_VERSION);
	json_put_text(&json, "name", writing->title);
	json_put_int(&json, "activeProfileIndex", 0);
	json_open(&json, "shared", '{');
	put_frames(&json, speedscope, writing->profile);
	json_close(&json, '}');
	json_open(&json, "profiles", '[');
	vector_each (lane, &timeline.lanes)
		put_lane(writing, &json, &timeline, lane);
	json_close(&json, ']');
	json_close(&json, '}');
	json_finish(&json);
	rendered_free(&speedscope->stacks);
	intern_free(&speedscope->tops);
}

const struct format speedscope_format = {
	.name = "speedscope",
	.extensions = {"speedscope.json", "speedscope"},
	.needs = {false, DETAIL_DEBUG_FILES},
	.plumbing = PLUMBING_FOLDED,
	.needs_moments = true,
	.state_size = sizeof(struct speedscope),
	.write = write_speedscope,
};
