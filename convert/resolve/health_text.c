/* Puts a profile's health into words, with the advice that would improve it most. */
#include <inttypes.h>
#include <stdio.h>

#include "common/base/clock.h"
#include "convert/io/text_stream.h"
#include "convert/resolve/health.h"

enum { LARGEST_COPY = 65528, COPY_STEP = 4096, ROOT_FRAME_ALLOWANCE = 256 };
/* A flaw's percentage times its weight. */
enum { NOTABLE_HARM = 10 };
/* An interpreter runs some code before anything can report its frames. */
enum { STARTING_PERCENT = 10 };

/* Rounded down, so that 100% means all. */
static double percent(uint64_t part, uint64_t whole)
{
	uint64_t tenths = whole ? (unsigned __int128)part * 1000 / whole : 0;
	return (double)tenths / 10;
}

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
		return xstrdup(
			"they are deeper than a sample's copy, and the rest was over 16 MB, or could not be read before it changed");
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

/* The weights say how much a flaw spoils a sample: a lost caller matters more than a nameless one. */
static const struct {
	unsigned weight;
	const char *defect;                   /* follows a percentage */
	const char *remedy, *remedy_for_perf; /* the second, if it is another for a recording of perf's */
} flaws[FLAW_COUNT] = {
	[FLAW_NO_STACK] =
		{8, "of the samples have no stack",
                 "record stacks, with `jitstack record`, or with `perf record -g` or `--call-graph dwarf`"},
	[FLAW_UNSAMPLED] =
		{1, "of the CPU time is unsampled, and so has no stack",
                 "allow perf events and their kernel samples, as `jitstack doctor` describes; for many short processes, raise -F"},
	[FLAW_LOST] = {8, "of the events were lost", "lose fewer events, with a lower rate (-F)",
                       "lose fewer events, with a lower rate (-F) or larger buffers (-m)"},
	[FLAW_MISSING_FRAMES] =
		{16, "of the samples are in an interpreter, and lack the frames of the program that it runs"},
	[FLAW_NEEDS_STACK_COPY] =
		{4, "of the samples have frames that the kernel cannot walk",
                 "record with `jitstack record`, or with `--call-graph dwarf,32768` and the JVM agent, which names interpreted methods and needs no frame pointers"},
	[FLAW_TRUNCATED] =
		{12, "of the stacks are truncated, and lack their outer callers",
                 "record for longer, since an agent copies whole stacks once it has met a deep one; without an agent, record as a user who may ptrace the process, or use `jitstack bt -p PID`",
                 "record with `jitstack record`, which reads the rest of a deep stack from the process"},
	[FLAW_CUT_EARLY] =
		{4, "of the stacks are truncated, though their copies had room",
                 "see whole stacks with `jitstack bt -p PID`; self times and innermost callers are right"},
	[FLAW_BROKEN_CALLCHAIN] =
		{4, "of the stacks pass through code that keeps no frame pointers",
                 "record with `jitstack record` or `--call-graph dwarf`, which need no frame pointers"},
	[FLAW_BROKEN_WALK] =
		{4, "of the stacks end in code with no unwind information",
                 "build that code with unwind tables or frame pointers, or pass its files with --symfs; it is the last frame of those stacks in `-f jsonl`"},
	[FLAW_UNNAMED_JIT] =
		{10, "of the samples have generated code with no name",
                 "name the generated code: see whether `jitstack doctor` finds the runtime's agent, or have the runtime write a jitdump or perf map",
                 "name the generated code: use `jitstack record`, load the runtime's agent (`jitstack path --help`), or have it write a jitdump or perf map"},
	[FLAW_UNNAMED_KERNEL] = {1, "of the samples have kernel frames with no name",
                                 "make /proc/kallsyms readable, and convert on the machine that recorded"},
	[FLAW_UNNAMED_NATIVE] = {1, "of the samples are in a native function with no name",
                                 "install the matching file or debug symbols for "},
	[FLAW_DOUBTFUL_CODE] =
		{2,
                 "of the samples have approximate names, since the code at their addresses is not known by time",
                 "have the runtime write a jitdump in place of a perf map, and heed any warning about its files",
                 "record with `jitstack record`, or with `perf record -k 1` and an agent or a jitdump, so that frames are known by time"},
	[FLAW_GUESSED_CALLER] =
		{2, "of the samples have an approximate caller, found by searching the stack",
                 "have the generated code keep frame pointers or write a jitdump, and pass any missing library with --symfs"},
	[FLAW_JOINED_STACK] =
		{1,
                 "of the stacks are deeper than a sample's copy, so their outer frames were read just after it, and are approximate",
                 "check those frames with `jitstack bt -p PID`; the innermost ones, and so self times, are exact"},
	[FLAW_UNPAIRED_SIDE_STACK] =
		{2, "of the samples have approximate frames, which are those of a nearby moment",
                 "record CPU time, on Linux 5.10 or later",
                 "record with `jitstack record`, whose agents take those frames at the sample itself"},
	[FLAW_BORROWED_KERNEL_FRAMES] =
		{1,
                 "of the samples have approximate kernel frames, which are those of another sample at the same call",
                 "for exact kernel frames, use `perf record -g`; the program's own frames are exact here"},
	[FLAW_LATE_AGENT] =
		{2, "of the samples have approximate lines, in code that was compiled before the agent came",
                 "start the program with `jitstack record -- COMMAND`, or with a paused agent (`jitstack path --help`)"},
	[FLAW_TIER_LACKS_POSITIONS] =
		{1, "of the samples have approximate lines, inferred from the machine code"},
	[FLAW_INFERRED_LINE] =
		{1,
                 "of the samples have approximate lines, where the compiler or a source map gives no sure one",
                 "check those lines against the machine code, with `jitstack annotate`; no option makes them exact"},
};

/* In percent. */
static double extent_of(const struct health *health, enum flaw flaw)
{
	if (flaw == FLAW_UNSAMPLED)
		return percent(health->unsampled_time, health->cpu_time);
	if (flaw == FLAW_LOST)
		return percent(health_lost(health), health->samples + health_lost(health));
	if (flaw == FLAW_CUT_EARLY)
		return percent(health->ends[END_TRUNCATED] - health->flawed[FLAW_TRUNCATED], health->samples);
	double extent = percent(health->flawed[flaw], health->samples);
	return flaw == FLAW_MISSING_FRAMES && extent < STARTING_PERCENT ? 0 : extent;
}

static double harm_of(const struct health *health, enum flaw flaw)
{
	return extent_of(health, flaw) * flaws[flaw].weight;
}

static const char *remedy_for(const struct health *health, enum flaw flaw)
{
	bool is_perfs = health->maker == MADE_BY_PERF;
	if (flaw == FLAW_TRUNCATED && is_perfs && health->copy_size < LARGEST_COPY)
		return "copy more of each stack";
	return health->remedies[flaw] ?: (is_perfs ? flaws[flaw].remedy_for_perf : NULL) ?: flaws[flaw].remedy;
}

static void put_advice(FILE *out, const struct health *health, const struct frame_table *table)
{
	static const char lead[] = "\nto improve it most: ";
	enum flaw worst = 0;
	for (enum flaw flaw = 0; flaw < FLAW_COUNT; flaw++)
		worst = harm_of(health, flaw) > harm_of(health, worst) ? flaw : worst;
	if (!health->samples && health->dead_objects)
		fprintf(out, "\nnone of the %" PRIu64 " sampled objects is known to have stayed alive",
		        health->dead_objects);
	else if (!health->samples)
		fprintf(out, "%srecord for longer, or while the program is busy", lead);
	else if (health->advice_on_jit_files)
		fprintf(out, "%s%s", lead, health->advice_on_jit_files);
	else if (harm_of(health, worst) < NOTABLE_HARM)
		fprintf(out, "%snothing stands out", lead);
	else
		fprintf(out, "\nits largest defect: %.1f%% %s%s%s%s", extent_of(health, worst),
		        flaws[worst].defect, lead, remedy_for(health, worst),
		        worst == FLAW_UNNAMED_NATIVE ? least_named_module(health, table) : "");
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
	if (idle && health->samples_threads)
		fprintf(out, "\nthreads spent %.2f s in all not running, which is in no stack%s",
		        (double)idle / SECOND,
		        idle_outweighs_running(&health->idle)
		                ? "; they mostly waited, and `jitstack record -e wall` shows where"
		                : "");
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
		AUTO_FREE char *cure = describe_cure_for_cuts(health);
		if (truncated)
			fprintf(out, "; %s", cure);
		put_advice(out, health, table);
	}
	return text_stream_close(&text);
}
