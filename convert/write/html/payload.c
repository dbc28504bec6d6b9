#include "convert/write/html/payload.h"

#include <math.h>

#include "common/base/clock.h"
#include "convert/analysis/causes.h"
#include "convert/profile/timeline.h"
#include "convert/symbol/presentation.h"
#include "convert/write/flame_graph.h"
#include "convert/write/html/page_stacks.h"

/* Times are in ticks. A thread's idle time is given for each of a fixed number of bins, in 255ths. */
enum { TICK = 100000, IDLE_BINS = 2048, IDLE_FULL = 255, LANES_WITH_IDLE_TIME = 256 };
/* A sample may stand for a fraction of an object. */
enum { PARTS_OF_AN_OBJECT = 100 };

static void put_view(struct json_stream *json, const struct page *page)
{
	const struct shaping_options *view = &page->view;
	json_open(json, "defaults", '{');
	json_put_text(json, "frames",
	              view->managed_only                 ? "managed"
	              : view->plumbing == PLUMBING_SHOWN ? "all"
	                                                 : "readable");
	json_put_text(json, "split",
	              view->by_line   ? view->by_tier ? "both" : "line"
	              : view->by_tier ? "tier"
	                              : "function");
	json_put_text(json, "idle", page->shows_idle ? "1" : "");
	json_close(json, '}');
	json_open(json, "notable", '{');
	json_put_int(json, "percent", NOTABLE_PERCENT);
	json_put_int(json, "samples", NOTABLE_SAMPLES);
	json_put_int(json, "versions", NOTABLE_VERSIONS);
	json_close(json, '}');
}

static void put_runtime(struct json_stream *json, const struct presentation *runtime)
{
	json_open(json, NULL, '{');
	json_put_text(json, "name", runtime->title);
	json_put_known_text(json, "colour", runtime->colours.full ?: "");
	json_put_known_text(json, "lightColour", runtime->colours.light ?: "");
	json_open(json, "lightTiers", '[');
	text_list_each (tier, runtime->colours.light_tiers)
		json_put_text(json, NULL, *tier);
	json_close(json, ']');
	json_put_known_text(json, "cFunctionTier", runtime->c_function_tier ?: "");
	json_put_known_text(json, "nativeNamespace", runtime->native_namespace ?: "");
	json_put_bool(json, "hasPackages", runtime->has_packages);
	json_put_bool(json, "entersCodeThroughInterpreter", runtime->enters_code_through_interpreter);
	json_close(json, '}');
}

static void put_event(struct json_stream *json, const struct event *event)
{
	json_open(json, NULL, '{');
	json_put_int(json, "name", event->name);
	json_put_text(json, "unit", event_unit_name(event->unit));
	json_put_known_text(json, "noun", event_kind_noun(event->kind) ?: "");
	json_put_bool(json, "isCpuTime", event->kind == EVENT_CPU_TIME);
	json_put_bool(json, "hasWaits", event->kind == EVENT_OFF_CPU || event->kind == EVENT_WALL);
	json_put_bool(json, "hasAges", event->kind == EVENT_LIVE);
	json_close(json, '}');
}

static void put_events(struct json_stream *json, const struct profile *profile)
{
	json_open(json, "events", '[');
	vector_each (event, &profile->events)
		put_event(json, event);
	json_close(json, ']');
	json_put_int(json, "mainEvent", profile_main_event(profile, 0, 0));
	json_open(json, "waitKinds", '[');
	for (enum wait_kind kind = 0; kind < WAIT_KIND_COUNT; kind++) {
		json_open(json, NULL, '{');
		json_put_text(json, "key", wait_kind_names[kind]);
		json_put_text(json, "name", wait_shades[kind].name);
		json_put_text(json, "colour", wait_shades[kind].colour);
		json_close(json, '}');
	}
	json_close(json, ']');
}

static void put_input(struct json_stream *json, const struct input *input)
{
	AUTO_FREE char *health = input_describe(input);
	json_open(json, NULL, '{');
	json_put_text(json, "name", input->name);
	json_put_lines(json, "health", health);
	json_put_count(json, "allSamples", input->session.health.samples);
	json_put_count(json, "approximate", input->session.health.flawed[FLAW_APPROXIMATE]);
	json_put_count(json, "truncated", input->session.health.ends[END_TRUNCATED]);
	json_put_strings(json, "warnings", &input->session.warnings.texts);
	json_close(json, '}');
}

static void put_comparison(struct json_stream *json, const struct page_comparison *shown)
{
	const struct comparison *comparison = shown->comparison;
	json_open(json, NULL, '{');
	json_put_text(json, "totals", shown->totals);
	json_put_bool(json, "isAbsolute", comparison->is_absolute);
	json_put_double(json, "standardErrors", NOISE_STANDARD_ERRORS);
	json_put_double(json, "drift", comparison->drift);
	json_put_double(json, "burst", comparison->burst);
	json_put_double(json, "nominalGrain", comparison->nominal_grain);
	json_open(json, "sides", '[');
	for (enum side side = 0; side < SIDE_COUNT; side++) {
		json_open(json, NULL, '{');
		json_put_int(json, "event", comparison->tallies[side].event);
		json_put_double(json, "percentPerSample", comparison->percent_per_sample[side]);
		json_close(json, '}');
	}
	json_close(json, ']');
	json_close(json, '}');
}

static uint64_t weigh_idle_waits(const struct profile *profile, const struct lane *lane)
{
	uint64_t weight = 0;
	for (const struct moment *moment = lane->moments; moment < lane->moments + lane->count; moment++)
		weight += profile->entries.items[moment->entry].wait == WAIT_IDLE ? moment->weight : 0;
	return weight;
}

static void put_lane(struct json_stream *json, const struct profile *profile, const struct lane *lane,
                     bool has_idle_time)
{
	json_open(json, NULL, '{');
	json_put_int(json, "pid", lane->track->pid);
	json_put_int(json, "tid", lane->track->tid);
	json_put_int(json, "name", lane->track->name);
	json_put_int(json, "pool", lane->track->pool);
	json_put_int(json, "process", lane->process_name);
	json_put_int(json, "event", lane->track->event);
	json_put_int(json, "side", lane->track->side);
	json_put_count(json, "length", lane->count);
	json_put_double(json, "samples", weight_in_samples(lane->sum.weight, &lane->all));
	json_put_double(json, "idleSamples", weight_in_samples(weigh_idle_waits(profile, lane), &lane->all));
	json_put_double(json, "meanWeight", (double)lane->all.weight / (double)lane->all.samples);
	json_put_bool(json, "hasPeriods", lane->all.has_periods);
	json_put_int(json, "partsOfAnObject", lane->sum.objects ? PARTS_OF_AN_OBJECT : 0);
	json_put_int(json, "idleBins", has_idle_time ? IDLE_BINS : 0);
	json_close(json, '}');
}

/* For how many of the busiest lanes the page has idle time. */
static size_t count_idle_lanes(const struct page *page, const struct timeline *timeline)
{
	bool is_known = !timeline->made_up_length && timeline->end > timeline->start &&
	                idle_total(&page->inputs->session.health.idle);
	return is_known ? MIN(timeline->lanes.count, LANES_WITH_IDLE_TIME) : 0;
}

static void put_document(struct buffer *out, const struct page *page, const struct timeline *timeline,
                         const struct page_stacks *stacks)
{
	struct json_stream json = {out};
	json_open(&json, NULL, '{');
	json_put_text(&json, "title", page->title);
	json_put_bool(&json, "hasTimes", !timeline->made_up_length);
	json_put_bool(&json, "hasRuntimes", !page->profile->lacks_runtimes);
	json_put_int(&json, "tick", TICK);
	json_put_count(&json, "duration", timeline->end - timeline->start);
	if (page->profile->wall_clock_offset)
		json_put_count(&json, "startedAt",
		               (timeline->start + page->profile->wall_clock_offset) / MILLISECOND);
	json_put_text(&json, "ownRule", page->profile->own_rule ?: "");
	put_view(&json, page);
	put_events(&json, page->profile);
	put_traits(&json, stacks);
	json_open(&json, "runtimes", '[');
	for (enum runtime_id id = 0; id < RUNTIME_COUNT; id++)
		put_runtime(&json, presentation_of(id));
	json_close(&json, ']');
	json_open(&json, "inputs", '[');
	for (uint32_t side = 0; side < page->profile->sides; side++)
		put_input(&json, &page->inputs[side]);
	json_close(&json, ']');
	json_open(&json, "comparisons", '[');
	for (size_t i = 0; i < page->comparison_count; i++)
		put_comparison(&json, &page->comparisons[i]);
	json_close(&json, ']');
	json_open(&json, "lanes", '[');
	size_t idle_lanes = count_idle_lanes(page, timeline);
	for (size_t i = 0; i < timeline->lanes.count; i++)
		put_lane(&json, page->profile, &timeline->lanes.items[i], i < idle_lanes);
	json_close(&json, ']');
	put_excerpts(&json, page);
	json_put_strings(&json, "strings", &page->profile->strings);
	json_close(&json, '}');
	buffer_put_u8(out, 0);
}

static void put_numbers(struct buffer *out, const uint32_t *numbers, size_t count)
{
	for (size_t i = 0; i < count; i++)
		buffer_put_uleb(out, numbers[i]);
}

static void put_functions_and_sites(struct buffer *out, const struct profile *profile)
{
	buffer_put_uleb(out, profile->functions.count);
	vector_each (function, &profile->functions) {
		uint32_t row[] = {function->label,        function->title,    function->signature,
		                  function->file,         function->module,   function->origin,
		                  function->start_line,   function->versions, function->runtime,
		                  function->is_truncation};
		put_numbers(out, row, ARRAY_SIZE(row));
	}
	buffer_put_uleb(out, profile->sites.count);
	vector_each (site, &profile->sites) {
		uint32_t row[] = {site->function,
		                  site->file,
		                  site->tier,
		                  site->line,
		                  site->kind,
		                  site->is_approximate,
		                  site->is_plumbing,
		                  site->is_own,
		                  site_blame_rank(profile, site - profile->sites.items)};
		put_numbers(out, row, ARRAY_SIZE(row));
	}
}

/* Its stacks, their weights, the steps between their times, and their objects if it has any. A profile
 * without times may be compared, and has in their place each sum of squares divided by its weight. */
static void put_moments(struct buffer *out, const struct timeline *timeline, const struct lane *lane,
                        const uint32_t *stack_of_entry)
{
	const struct moment *end = lane->moments + lane->count;
	uint64_t last = 0;
	for (const struct moment *moment = lane->moments; moment < end; moment++)
		buffer_put_uleb(out, stack_of_entry[moment->entry]);
	for (const struct moment *moment = lane->moments; moment < end; moment++)
		buffer_put_uleb(out, moment->weight);
	for (const struct moment *moment = lane->moments; moment < end; moment++) {
		const struct sample_sum *sum = &timeline->profile->entries.items[moment->entry].sum;
		uint64_t ticks = (moment->time - timeline->start) / TICK;
		buffer_put_uleb(out, timeline->made_up_length
		                             ? (uint64_t)llround(sum->squares / (double)sum->weight)
		                             : ticks - last);
		last = ticks;
	}
	for (const struct moment *moment = lane->moments; lane->sum.objects && moment < end; moment++) {
		const struct sample_sum *sum = &timeline->profile->entries.items[moment->entry].sum;
		double objects = sum->objects * (double)moment->weight / (double)sum->weight;
		buffer_put_uleb(out, (uint64_t)llround(objects * PARTS_OF_AN_OBJECT));
	}
}

struct idle_bins {
	const struct timeline *timeline;
	struct int_map by_thread; /* to IDLE_BINS shares */
};

static void add_idle_period(void *context, struct idle_period period)
{
	const struct idle_bins *bins = context;
	float *shares = int_map_get_pointer(&bins->by_thread, period.tid);
	uint64_t first = bins->timeline->start, last = bins->timeline->end;
	if (!shares || period.end <= first || period.start >= last)
		return;
	double scale = IDLE_BINS / (double)(last - first),
	       from = (double)(MAX(period.start, first) - first) * scale,
	       to = (double)(MIN(period.end, last) - first) * scale;
	double density = (double)period.idle / (double)MAX(period.end - period.start, 1);
	for (size_t bin = (size_t)from; (double)bin < to && bin < IDLE_BINS; bin++)
		shares[bin] += (float)(density * (MIN(to, (double)bin + 1) - MAX(from, (double)bin)));
}

static void put_idle_time(struct buffer *out, const struct page *page, const struct timeline *timeline)
{
	struct idle_bins bins = {timeline};
	const struct lane *end = timeline->lanes.items + count_idle_lanes(page, timeline);
	for (const struct lane *lane = timeline->lanes.items; lane < end; lane++)
		if (!int_map_get(&bins.by_thread, (uint32_t)lane->track->tid))
			int_map_set_pointer(&bins.by_thread, (uint32_t)lane->track->tid,
			                    xcalloc(IDLE_BINS, sizeof(float)));
	idle_each_period(&page->inputs->session.health.idle, add_idle_period, &bins);
	for (const struct lane *lane = timeline->lanes.items; lane < end; lane++) {
		const float *shares = int_map_get_pointer(&bins.by_thread, (uint32_t)lane->track->tid);
		for (size_t bin = 0; bin < IDLE_BINS; bin++)
			buffer_put_uleb(out, (uint64_t)(MIN(shares[bin], 1) * IDLE_FULL));
	}
	int_map_free_pointers(&bins.by_thread, free);
}

void put_payload(struct buffer *out, const struct page *page)
{
	CLEANUP(timeline_free) struct timeline timeline;
	timeline_init(&timeline, page->profile);
	CLEANUP(page_stacks_free) struct page_stacks stacks;
	page_stacks_init(&stacks, page->profile);
	put_document(out, page, &timeline, &stacks);
	put_functions_and_sites(out, page->profile);
	put_stacks(out, &stacks);
	vector_each (lane, &timeline.lanes)
		put_moments(out, &timeline, lane, stacks.of_entry);
	if (timeline.lanes.count)
		put_idle_time(out, page, &timeline);
}
