/* The Firefox Profiler's processed format, in version 60: the first whose threads share their tables. The
 * profiler upgrades older versions as it loads them. Each table is an object of columns. */
#include "common/base/clock.h"
#include "convert/profile/frame_label.h"
#include "convert/profile/stack_tree.h"
#include "convert/profile/timeline.h"
#include "convert/symbol/presentation.h"
#include "convert/write/format.h"
#include "convert/write/json_stream.h"
#include "convert/write/numbers.h"

/* Times are in milliseconds, and written to the microsecond. */
enum { TIME_DECIMALS = 3 };
enum { CATEGORY_OTHER, CATEGORY_INTERPRETED, CATEGORY_FIRST_RUNTIME };

/* The distinct strings of one use, in the order that they came in. */
struct numbering {
	struct int_map numbers;
	VECTOR(uint32_t) strings;
};

struct firefox {
	struct json_stream json;
	const struct profile *profile;
	struct timeline timeline;
	struct numbering tiers, sources, resources;
	uint32_t *node_of_stack;
};

/* A column with one value for each item of a vector. */
#define PUT_COLUMN(json, key, item, vector, put_value) \
	do {                                           \
		json_open(json, key, '[');             \
		vector_each (item, vector)             \
			put_value;                     \
		json_close(json, ']');                 \
	} while (0)

static void put_constant_column(struct json_stream *json, const char *key, const char *value, size_t count)
{
	json_open(json, key, '[');
	while (count--)
		json_put_raw(json, NULL, value);
	json_close(json, ']');
}

static void number_string(struct numbering *numbering, uint32_t string)
{
	if (!string || int_map_get(&numbering->numbers, string))
		return;
	vector_push(&numbering->strings, string);
	int_map_set(&numbering->numbers, string, numbering->strings.count);
}

/* Counting from 1; 0 for no string. */
static int64_t number_of(const struct numbering *numbering, uint32_t string)
{
	return (int64_t)int_map_get(&numbering->numbers, string);
}

static void numbering_free(struct numbering *numbering)
{
	int_map_free(&numbering->numbers);
	vector_free(&numbering->strings);
}

static void put_category(struct firefox *firefox, const char *name, const char *colour)
{
	struct json_stream *json = &firefox->json;
	json_open(json, NULL, '{');
	json_put_text(json, "name", name);
	json_put_text(json, "color", colour);
	json_open(json, "subcategories", '[');
	json_put_text(json, NULL, "Other");
	vector_each (tier, &firefox->tiers.strings)
		json_put_text(json, NULL, profile_text(firefox->profile, *tier));
	json_close(json, ']');
	json_close(json, '}');
}

static void put_meta(struct firefox *firefox, const char *title)
{
	struct json_stream *json = &firefox->json;
	const struct lane *busiest = firefox->timeline.lanes.items;
	uint64_t interval =
		busiest && busiest->is_clock ? busiest->all.weight / busiest->all.samples / MICROSECOND : 0;
	json_open(json, "meta", '{');
	json_put_text(json, "product", title);
	json_put_fixed(json, "interval", interval ?: MILLISECOND / MICROSECOND, TIME_DECIMALS);
	json_put_raw(
		json, NULL,
		"\"version\":33,\"preprocessedProfileVersion\":60,\"startTime\":0,\"processType\":0,\"stackwalk\":1,"
		"\"importedFrom\":\"jitstack\",\"symbolicated\":true,\"symbolicationNotSupported\":true,"
		"\"sourceCodeIsNotOnSearchfox\":true,\"markerSchema\":[],"
		"\"sampleUnits\":{\"time\":\"ms\",\"eventDelay\":\"ms\",\"threadCPUDelta\":\"\u00b5s\"}");
	json_open(json, "categories", '[');
	put_category(firefox, "Other", "grey");
	put_category(firefox, "Interpreted", "yellow");
	for (enum runtime_id id = 0; id < RUNTIME_COUNT; id++)
		put_category(firefox, presentation_of(id)->title, presentation_of(id)->colours.firefox);
	json_close(json, ']');
	json_close(json, '}');
}

static unsigned category_of(const struct profile *profile, const struct site *site)
{
	const struct function *function = &profile->functions.items[site->function];
	if (site->kind == KIND_INTERPRETED)
		return CATEGORY_INTERPRETED;
	return function->runtime != RUNTIME_NATIVE || function->module
	               ? CATEGORY_FIRST_RUNTIME + function->runtime
	               : CATEGORY_OTHER;
}

/* A function has one file here, so a line of another file is left out rather than misplaced. */
static bool has_line(const struct profile *profile, const struct site *site)
{
	return site->line && site->file == profile->functions.items[site->function].file;
}

static void put_frames(struct firefox *firefox)
{
	struct json_stream *json = &firefox->json;
	const struct profile *profile = firefox->profile;
	const typeof(profile->sites) *sites = &profile->sites;
	json_open(json, "frameTable", '{');
	json_put_count(json, "length", sites->count);
	PUT_COLUMN(json, "func", site, sites, json_put_int(json, NULL, site->function));
	PUT_COLUMN(json, "line", site, sites,
	           json_put_int_or_null(json, NULL, site->line, has_line(profile, site)));
	PUT_COLUMN(json, "category", site, sites, json_put_int(json, NULL, category_of(profile, site)));
	PUT_COLUMN(json, "subcategory", site, sites,
	           json_put_int(json, NULL, number_of(&firefox->tiers, site->tier)));
	PUT_COLUMN(json, "inlineDepth", site, sites, json_put_int(json, NULL, site->kind == KIND_INLINED));
	put_constant_column(json, "address", "-1", sites->count);
	put_constant_column(json, "nativeSymbol", "null", sites->count);
	put_constant_column(json, "innerWindowID", "0", sites->count);
	put_constant_column(json, "column", "null", sites->count);
	json_close(json, '}');
}

/* The profiler's "JavaScript" filter then keeps the frames of any managed runtime. */
static void put_functions(struct firefox *firefox)
{
	struct json_stream *json = &firefox->json;
	const typeof(firefox->profile->functions) *all = &firefox->profile->functions;
	json_open(json, "funcTable", '{');
	json_put_count(json, "length", all->count);
	PUT_COLUMN(json, "name", one, all, json_put_int(json, NULL, one->label));
	PUT_COLUMN(json, "isJS", one, all, json_put_bool(json, NULL, runtime_is_managed(one->runtime)));
	PUT_COLUMN(json, "resource", one, all,
	           json_put_int(json, NULL, number_of(&firefox->resources, one->module) - 1));
	PUT_COLUMN(json, "source", one, all,
	           json_put_int_or_null(json, NULL, number_of(&firefox->sources, one->file) - 1, one->file));
	PUT_COLUMN(json, "lineNumber", one, all,
	           json_put_int_or_null(json, NULL, one->start_line, one->start_line));
	put_constant_column(json, "columnNumber", "null", all->count);
	put_constant_column(json, "relevantForJS", "false", all->count);
	json_close(json, '}');
}

static void put_files(struct firefox *firefox)
{
	struct json_stream *json = &firefox->json;
	json_open(json, "sources", '{');
	json_put_count(json, "length", firefox->sources.strings.count);
	PUT_COLUMN(json, "filename", file, &firefox->sources.strings, json_put_int(json, NULL, *file));
	put_constant_column(json, "id", "null", firefox->sources.strings.count);
	json_close(json, '}');
	json_open(json, "resourceTable", '{');
	json_put_count(json, "length", firefox->resources.strings.count);
	PUT_COLUMN(json, "name", module, &firefox->resources.strings, json_put_int(json, NULL, *module));
	put_constant_column(json, "type", "0", firefox->resources.strings.count);
	put_constant_column(json, "lib", "null", firefox->resources.strings.count);
	put_constant_column(json, "host", "null", firefox->resources.strings.count);
	json_close(json, '}');
	json_put_raw(json, "nativeSymbols",
	             "{\"length\":0,\"libIndex\":[],\"address\":[],\"name\":[],\"functionSize\":[]}");
}

/* A row is a node of the tree of stacks, and its prefix is its parent. */
static void put_stacks(struct firefox *firefox)
{
	struct json_stream *json = &firefox->json;
	AUTO_FREE struct branch *branches = list_branches(firefox->profile);
	const struct branch *end = branches + intern_count(&firefox->profile->stacks);
	VECTOR(uint32_t) path = {0};
	uint32_t nodes = 0;
	json_open(json, "stackTable", '{');
	json_open(json, "frame", '[');
	for (const struct branch *branch = branches; branch < end; branch++)
		for (size_t depth = branch->shared; depth < branch->stack.depth; depth++)
			json_put_int(json, NULL, branch->stack.sites[depth]);
	json_close(json, ']');
	json_open(json, "prefix", '[');
	for (const struct branch *branch = branches; branch < end; branch++) {
		for (size_t depth = branch->shared; depth < branch->stack.depth; depth++) {
			json_put_int_or_null(json, NULL, depth ? *vector_slot(&path, depth - 1) : 0, depth);
			*vector_slot(&path, depth) = nodes++;
		}
		firefox->node_of_stack[branch->index] = nodes - 1;
	}
	json_close(json, ']');
	json_put_int(json, "length", nodes);
	json_close(json, '}');
	vector_free(&path);
}

static void put_samples(struct firefox *firefox, const struct lane *lane)
{
	struct json_stream *json = &firefox->json;
	const struct timeline *timeline = &firefox->timeline;
	const struct entry *entries = firefox->profile->entries.items;
	const struct {
		const struct moment *items;
		size_t count;
	} all = {lane->moments, lane->count};
	json_open(json, "samples", '{');
	json_put_count(json, "length", all.count);
	json_put_text(json, "weightType", "samples");
	PUT_COLUMN(json, "stack", one, &all,
	           json_put_int(json, NULL, firefox->node_of_stack[entries[one->entry].stack]));
	PUT_COLUMN(json, "time", one, &all,
	           json_put_fixed(json, NULL, (one->time - timeline->start) / MICROSECOND, TIME_DECIMALS));
	if (timeline->made_up_length || lane->all.is_uneven)
		PUT_COLUMN(json, "weight", one, &all,
		           json_put_double(json, NULL, weight_in_samples(one->weight, &lane->all)));
	else
		json_put_raw(json, "weight", "null");
	if (lane->is_clock)
		PUT_COLUMN(json, "threadCPUDelta", one, &all,
		           json_put_count(json, NULL, moment_length(timeline, lane, one) / MICROSECOND));
	json_close(json, '}');
}

static void put_thread(struct firefox *firefox, const struct lane *lane)
{
	struct json_stream *json = &firefox->json;
	AUTO_FREE char *name = lane_name(&firefox->timeline, lane),
		       *pid = xformat("%d", MAX(lane->track->pid, 1));
	json_open(json, NULL, '{');
	json_put_text(json, "name", name);
	json_put_text(json, "processName", profile_text(firefox->profile, lane->process_name));
	json_put_text(json, "pid", pid);
	json_put_int(json, "tid", lane->unique_tid);
	json_put_bool(json, "isMainThread", lane->unique_tid == lane->track->pid);
	json_put_raw(
		json, NULL,
		"\"processType\":\"default\",\"processStartupTime\":0,\"processShutdownTime\":null,"
		"\"registerTime\":0,\"unregisterTime\":null,\"pausedRanges\":[],\"markers\":{\"length\":0,"
		"\"data\":[],\"name\":[],\"startTime\":[],\"endTime\":[],\"phase\":[],\"category\":[]}");
	put_samples(firefox, lane);
	json_close(json, '}');
}

static void write_firefox(struct writing *writing)
{
	const struct profile *profile = writing->profile;
	AUTO_FREE uint32_t *node_of_stack = xcalloc(intern_count(&profile->stacks) + 1, sizeof(uint32_t));
	struct firefox firefox = {{&writing->text, writing->output}, profile, .node_of_stack = node_of_stack};
	struct json_stream *json = &firefox.json;
	timeline_init(&firefox.timeline, writing->profile);
	vector_each (site, &profile->sites)
		number_string(&firefox.tiers, site->tier);
	vector_each (function, &profile->functions) {
		number_string(&firefox.sources, function->file);
		number_string(&firefox.resources, function->module);
	}
	json_open(json, NULL, '{');
	put_meta(&firefox, writing->title);
	json_put_raw(json, "libs", "[]");
	json_open(json, "shared", '{');
	json_put_strings(json, "stringArray", &profile->strings);
	put_files(&firefox);
	put_functions(&firefox);
	put_frames(&firefox);
	put_stacks(&firefox);
	json_close(json, '}');
	PUT_COLUMN(json, "threads", lane, &firefox.timeline.lanes, put_thread(&firefox, lane));
	json_close(json, '}');
	json_finish(json);
	timeline_free(&firefox.timeline);
	numbering_free(&firefox.tiers);
	numbering_free(&firefox.sources);
	numbering_free(&firefox.resources);
}

const struct format firefox_format = {
	.name = "firefox",
	.extensions = {"firefox", "json"},
	.needs = {true, DETAIL_DEBUG_FILES},
	.plumbing = PLUMBING_FOLDED,
	.needs_moments = true,
	.write = write_firefox,
};
