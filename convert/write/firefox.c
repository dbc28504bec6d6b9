/* The Firefox Profiler's processed format, in version 60: the first whose threads share their tables. The
 * profiler upgrades older versions as it loads them. Each table is an object of columns. */
#include <limits.h>

#include "common/base/clock.h"
#include "convert/profile/frame_label.h"
#include "convert/profile/stack_tree.h"
#include "convert/symbol/presentation.h"
#include "convert/write/firefox_threads.h"
#include "convert/write/format.h"
#include "convert/write/numbers.h"

enum { CATEGORY_OTHER, CATEGORY_INTERPRETED, CATEGORY_FIRST_RUNTIME };

/* The distinct strings of one use, in the order that they came in. */
struct numbering {
	struct int_map numbers;
	VECTOR(uint32_t) strings;
};

/* A row of the frame table. One site may be inlined at several depths. */
struct frame_row {
	const struct site *site;
	uint8_t inline_depth;
};

struct firefox {
	struct json_stream json;
	const struct profile *profile;
	struct firefox_threads threads;
	struct numbering tiers, sources, resources;
	VECTOR(struct frame_row) frames;
	struct int_map frame_numbers; /* counting from 1, by site and depth */
};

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
	const struct profile *profile = firefox->profile;
	uint64_t start = profile->wall_clock_offset && !profile->lacks_times
	                         ? profile->first_time + profile->wall_clock_offset
	                         : 0;
	json_open(json, "meta", '{');
	json_put_text(json, "product", title);
	json_put_fixed(json, "interval", MAX((uint64_t)firefox->threads.interval / MICROSECOND, 1),
	               TIME_DECIMALS);
	json_put_fixed(json, "startTime", start / MICROSECOND, TIME_DECIMALS);
	firefox_put_marker_schema(json);
	json_put_raw(
		json, NULL,
		"\"version\":33,\"preprocessedProfileVersion\":60,\"processType\":0,\"stackwalk\":1,"
		"\"importedFrom\":\"jitstack\",\"symbolicated\":true,\"symbolicationNotSupported\":true,"
		"\"sourceCodeIsNotOnSearchfox\":true,"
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
	const typeof(firefox->frames) *all = &firefox->frames;
	json_open(json, "frameTable", '{');
	json_put_count(json, "length", all->count);
	PUT_COLUMN(json, "func", one, all, json_put_int(json, NULL, one->site->function));
	PUT_COLUMN(json, "line", one, all,
	           json_put_int_or_null(json, NULL, one->site->line, has_line(profile, one->site)));
	PUT_COLUMN(json, "column", one, all,
	           json_put_int_or_null(json, NULL, one->site->column,
	                                one->site->column && has_line(profile, one->site)));
	PUT_COLUMN(json, "category", one, all, json_put_int(json, NULL, category_of(profile, one->site)));
	PUT_COLUMN(json, "subcategory", one, all,
	           json_put_int(json, NULL, number_of(&firefox->tiers, one->site->tier)));
	PUT_COLUMN(json, "inlineDepth", one, all, json_put_int(json, NULL, one->inline_depth));
	put_constant_column(json, "address", "-1", all->count);
	put_constant_column(json, "nativeSymbol", "null", all->count);
	put_constant_column(json, "innerWindowID", "0", all->count);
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

/* The profiler keeps a depth in a byte. */
static uint32_t find_frame(struct firefox *firefox, struct stack stack, size_t depth)
{
	const struct site *sites = firefox->profile->sites.items;
	uint8_t inline_depth = 0;
	while (inline_depth < MIN(depth + 1, UINT8_MAX) &&
	       sites[stack.sites[depth - inline_depth]].kind == KIND_INLINED)
		inline_depth++;
	uint64_t key = (uint64_t)stack.sites[depth] << CHAR_BIT | inline_depth;
	uint32_t number = int_map_get(&firefox->frame_numbers, key);
	if (!number) {
		vector_push(&firefox->frames, (struct frame_row){&sites[stack.sites[depth]], inline_depth});
		int_map_set(&firefox->frame_numbers, key, number = firefox->frames.count);
	}
	return number - 1;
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
			json_put_int(json, NULL, find_frame(firefox, branch->stack, depth));
	json_close(json, ']');
	json_open(json, "prefix", '[');
	for (const struct branch *branch = branches; branch < end; branch++) {
		for (size_t depth = branch->shared; depth < branch->stack.depth; depth++) {
			json_put_int_or_null(json, NULL, depth ? *vector_slot(&path, depth - 1) : 0, depth);
			*vector_slot(&path, depth) = nodes++;
		}
		firefox->threads.node_of_stack[branch->index] = nodes - 1;
	}
	json_close(json, ']');
	json_put_int(json, "length", nodes);
	json_close(json, '}');
	vector_free(&path);
}

static void write_firefox(struct writing *writing)
{
	const struct profile *profile = writing->profile;
	struct firefox firefox = {{&writing->text, writing->output}, profile};
	struct json_stream *json = &firefox.json;
	firefox_threads_init(&firefox.threads, json, writing->profile);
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
	put_stacks(&firefox);
	put_frames(&firefox);
	json_close(json, '}');
	firefox_put_threads(&firefox.threads);
	json_close(json, '}');
	json_finish(json);
	firefox_threads_free(&firefox.threads);
	vector_free(&firefox.frames);
	int_map_free(&firefox.frame_numbers);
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
	.needs_columns = true,
	.write = write_firefox,
};
