/* speedscope's own format: one sampled profile for each thread, in time order, in samples of the mean weight.
 */
#include "config.h"
#include "convert/profile/timeline.h"
#include "convert/write/format.h"
#include "convert/write/json_stream.h"
#include "convert/write/numbers.h"
#include "convert/write/rendered.h"

static void put_frames(struct json_stream *json, const struct profile *profile)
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
	json_close(json, ']');
}

static void render_stack(struct buffer *out, const struct writing *writing, uint32_t index)
{
	struct stack stack = profile_stack(writing->profile, index);
	for (size_t i = 0; i < stack.depth; i++) {
		buffer_put_u8(out, i ? ',' : '[');
		put_decimal(out, writing->profile->sites.items[stack.sites[i]].function);
	}
	buffer_put_u8(out, ']');
}

/* A run of samples with one stack is written once. */
static void put_samples(struct writing *writing, struct json_stream *json, const struct lane *lane)
{
	VECTOR(uint64_t) weights = {0};
	json_open(json, "samples", '[');
	for (const struct moment *moment = lane->moments; moment < lane->moments + lane->count; moment++) {
		if (!weights.count || moment->entry != moment[-1].entry) {
			json_start_value(json, NULL);
			put_rendered(writing, writing->state,
			             writing->profile->entries.items[moment->entry].stack, render_stack);
			vector_push(&weights, 0);
		}
		*vector_last(&weights) += moment->weight;
	}
	json_close(json, ']');
	json_open(json, "weights", '[');
	vector_each (weight, &weights)
		json_put_double(json, NULL, weight_in_samples(*weight, &lane->all));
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
	json_put_raw(json, NULL, "\"type\":\"sampled\",\"unit\":\"none\",\"startValue\":0");
	json_put_double(json, "endValue", weight_in_samples(lane->sum.weight, &lane->all));
	put_samples(writing, json, lane);
	json_close(json, '}');
}

static void write_speedscope(struct writing *writing)
{
	CLEANUP(timeline_free) struct timeline timeline;
	struct json_stream json = {&writing->text, writing->output};
	timeline_init(&timeline, writing->profile);
	json_open(&json, NULL, '{');
	json_put_text(&json, "$schema", "https://www.speedscope.app/file-format-schema.json");
	json_put_text(&json, "exporter", PACKAGE_NAME "@" PACKAGE_VERSION);
	json_put_text(&json, "name", writing->title);
	json_put_int(&json, "activeProfileIndex", 0);
	json_open(&json, "shared", '{');
	put_frames(&json, writing->profile);
	json_close(&json, '}');
	json_open(&json, "profiles", '[');
	vector_each (lane, &timeline.lanes)
		put_lane(writing, &json, &timeline, lane);
	json_close(&json, ']');
	json_close(&json, '}');
	json_finish(&json);
	rendered_free(writing->state);
}

const struct format speedscope_format = {
	.name = "speedscope",
	.extensions = {"speedscope.json", "speedscope"},
	.needs = {false, DETAIL_DEBUG_FILES},
	.plumbing = PLUMBING_FOLDED,
	.needs_moments = true,
	.state_size = sizeof(struct rendered),
	.write = write_speedscope,
};
