/* Puts a profile's health into words, with the advice that would improve it most. */
#include <inttypes.h>
#include <stdio.h>

#include "common/base/clock.h"
#include "convert/io/text_stream.h"
#include "convert/resolve/health.h"

enum { LARGEST_COPY = 65528, COPY_STEP = 4096, ROOT_FRAME_ALLOWANCE = 256 };

/* A thread's depth is known if some other sample of it reached the root. If none did, `certain` is
 * cleared. */
static uint64_t needed_copy_size(const struct health *health, bool *certain)
{
	uint64_t needed = 0;
	for (size_t i = 0; i < health->deepest_cuts.capacity; i++) {
		struct int_map_entry cut = health->deepest_cuts.entries[i];
		uint64_t root = cut.value ? int_map_get(&health->stack_roots, cut.key) : 0;
		if (root > cut.value)
			needed = MAX(needed, root - cut.value + ROOT_FRAME_ALLOWANCE);
		else if (cut.value)
			*certain = false;
	}
	return MAX(needed, health->copy_size + 1);
}

static char *describe_cure_for_cuts(const struct health *health)
{
	bool certain = true;
	uint64_t needed = needed_copy_size(health, &certain);
	if (!health->flawed[FLAW_TRUNCATED])
		return xstrdup(
			"the kernel's copies stop at a page that was not in memory, which no copy size cures");
	if (health->maker == MADE_BY_JITSTACK)
		return xformat("they are deeper than the largest copy, %u bytes", health->copy_size);
	if (health->copy_size >= LARGEST_COPY)
		return xformat("they are deeper than perf's largest copy, %d bytes", LARGEST_COPY);
	if (needed > LARGEST_COPY)
		return xformat(
			"the deepest needs %" PRIu64
			" bytes, and `--call-graph dwarf,%d`, perf's largest copy, would cure those up to that",
			needed, LARGEST_COPY);
	if (!certain)
		return xformat("their depth is unknown, so try `--call-graph dwarf,%d`, perf's largest copy",
		               LARGEST_COPY);
	return xformat("`--call-graph dwarf,%" PRIu64 "` would cure %" PRIu64 " of them",
	               MIN(ALIGN_UP(needed, COPY_STEP), LARGEST_COPY), health->flawed[FLAW_TRUNCATED]);
}

static const char *least_named_module(const struct health *health, const struct frame_table *table)
{
	size_t worst = 0;
	for (size_t i = 0; i < health->unnamed_by_module.count; i++)
		if (health->unnamed_by_module.items[i] > health->unnamed_by_module.items[worst])
			worst = i;
	return frame_table_text(table, worst);
}

#define ADVICE_FOR_BOTH(text) \
	{                     \
		text, text    \
	}

/* The weights say how much a flaw spoils a sample: a lost caller matters more than a nameless one. */
static const struct {
	unsigned weight;
	const char *advice[MADE_BY_JITSTACK + 1]; /* by the recording's maker; NULL if it has no cure */
} cures[FLAW_COUNT] = {
	[FLAW_NO_STACK] =
		{8,
                 {"record stacks, with `jitstack record`, or with `perf record -g` or `--call-graph dwarf`"}},
	[FLAW_UNNAMED_JIT] =
		{16,
                 {"name the generated code: use `jitstack record`, load the runtime's agent (`jitstack path --help`), or have it write a jitdump or perf map",
                  "name the generated code: see whether `jitstack doctor` finds the runtime's agent, or have the runtime write a jitdump or perf map"}},
	[FLAW_NEEDS_STACK_COPY] =
		{4,
                 {"record with `jitstack record`, or with `--call-graph dwarf,32768` and the JVM agent, which names interpreted methods and needs no frame pointers"}},
	[FLAW_TRUNCATED] = {8, {"copy more of each stack"}},
	[FLAW_APPROXIMATE] =
		{2,
                 {"record with `jitstack record`, or with `perf record -k 1` and an agent or a jitdump, so that frames are known by time"}},
	[FLAW_UNNAMED_KERNEL] =
		{1,
                 ADVICE_FOR_BOTH("make /proc/kallsyms readable, and convert on the machine that recorded")},
	[FLAW_UNNAMED_NATIVE] = {1, ADVICE_FOR_BOTH("install the matching file or debug symbols for ")},
	[FLAW_BROKEN_CALLCHAIN] =
		{4,
                 {"record with `jitstack record` or `--call-graph dwarf`: some code keeps no frame pointers"}},
};

static char *describe_advice(const struct health *health, const struct frame_table *table)
{
	size_t worst = 0;
	uint64_t harm[FLAW_COUNT];
	for (size_t i = 0; i < FLAW_COUNT; i++) {
		bool curable = cures[i].advice[health->maker] &&
		               (i != FLAW_TRUNCATED || health->copy_size < LARGEST_COPY);
		harm[i] = curable ? health->flawed[i] * cures[i].weight : 0;
		worst = harm[i] > harm[worst] ? i : worst;
	}
	if (!health->samples)
		return xstrdup("record for longer, or while the program is busy");
	if (health->advice_on_jit_files)
		return xstrdup(health->advice_on_jit_files);
	if (health_lost(health) * cures[FLAW_NO_STACK].weight > harm[worst])
		return xformat("lose fewer events, with a lower rate (-F)%s",
		               health->maker == MADE_BY_PERF ? " or larger buffers (-m)" : "");
	if (harm[worst] * 100 < health->samples)
		return xstrdup("nothing stands out");
	return xformat("%s%s", cures[worst].advice[health->maker],
	               worst == FLAW_UNNAMED_NATIVE ? least_named_module(health, table) : "");
}

/* Rounded down, so that 100% means all. */
static double percent(uint64_t part, uint64_t whole)
{
	uint64_t tenths = whole ? (unsigned __int128)part * 1000 / whole : 0;
	return (double)tenths / 10;
}

char *health_describe(const struct health *health, const struct frame_table *table)
{
	struct text_stream text;
	FILE *out = text_stream_open(&text);
	uint64_t samples = health->samples;
	uint64_t approximate = health->flawed[FLAW_APPROXIMATE], truncated = health->ends[END_TRUNCATED];
	bool is_recording = health->maker <= MADE_BY_JITSTACK;
	fprintf(out, "%" PRIu64 " samples", samples);
	if (is_recording)
		fprintf(out, ", %" PRIu64 " lost events", health_lost(health));
	if (!health->jit_frames_only)
		fprintf(out, ", %.1f%% of frames named", percent(health->named_frames, health->frames));
	if (health->jit_frames)
		fprintf(out, ", %.1f%% of JIT frames named",
		        percent(health->named_jit_frames, health->jit_frames));
	if (health->copy_size || health->ends[END_ROOT])
		fprintf(out, ", %.1f%% of stacks reach their root", percent(health->ends[END_ROOT], samples));
	uint64_t idle = idle_total(&health->idle);
	if (idle)
		fprintf(out, "\nthreads spent %.2f s in all not running, which is in no stack",
		        (double)idle / SECOND);
	if (health->malformed_samples)
		fprintf(out, "\n%" PRIu64 " samples are malformed, and have only the fields before the fault",
		        health->malformed_samples);
	if (approximate)
		fprintf(out, "\n%" PRIu64 " samples (%.1f%%) have approximate frames", approximate,
		        percent(approximate, samples));
	if (truncated)
		fprintf(out, "\n%" PRIu64 " stacks (%.1f%%) are truncated", truncated,
		        percent(truncated, samples));
	if (is_recording) {
		AUTO_FREE char *cure = describe_cure_for_cuts(health),
			       *advice = describe_advice(health, table);
		if (truncated)
			fprintf(out, "; %s", cure);
		fprintf(out, "\nto improve it most: %s", advice);
	}
	return text_stream_close(&text);
}
