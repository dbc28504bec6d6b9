/* The report's text about waits, stalls and memory. */
#include <inttypes.h>

#include "common/base/clock.h"
#include "convert/profile/frame_label.h"
#include "convert/report/phrases.h"
#include "convert/report/report.h"
#include "convert/write/numbers.h"

enum { LONGEST_WAITS_SHOWN = 5, STALLS_SHOWN = 3, FRAMES_AROUND_A_LINE = 3, NOTABLE_RUNNABLE_PERCENT = 25 };

/* clang-format off */
#define PLACE_COLUMNS {"Line", COLUMN_KEEPS_END}, {"Function", COLUMN_KEEPS_END, true}, {"Source", COLUMN_KEEPS_START, true}
/* clang-format on */

/* How the lines of one kind of event are listed. */
struct layout {
	const char *own_heading, *library_heading;
	struct column columns[7];
	/* Adds the two cells between the amount and the place. */
	void (*add_details)(struct table *table, const struct report *report, const struct cause *cause);
};

static void add_breakdown(struct table *table, const struct breakdown *breakdown)
{
	AUTO_FREE char *text = describe_breakdown(breakdown);
	table_add(table, STYLE_NOTE, "%s", text);
}

static void add_wait_details(struct table *table, const struct report *report, const struct cause *cause)
{
	uint64_t longest = cause->longest_wait.length;
	table_add(table, STYLE_PLAIN, "%s", longest ? format_amount(longest, UNIT_NANOSECONDS).text : "");
	add_breakdown(table, &cause->breakdown);
}

static void add_allocation_details(struct table *table, const struct report *report,
                                   const struct cause *cause)
{
	uint64_t rate = report_rate(report, cause->sum.weight);
	table_add(table, STYLE_PLAIN, "%s%s", rate ? format_amount(rate, UNIT_BYTES).text : "",
	          rate ? "/s" : "");
	add_breakdown(table, &cause->breakdown);
}

static void add_live_details(struct table *table, const struct report *report, const struct cause *cause)
{
	const struct profile *profile = report->profile;
	double youngest = (double)(profile->last_time - cause->last_time) / SECOND,
	       oldest = (double)(profile->last_time - cause->first_time) / SECOND;
	if (profile->lacks_times)
		table_add(table, STYLE_PLAIN, "%s", "");
	else if (oldest - youngest < 0.1)
		table_add(table, STYLE_PLAIN, "%.1f s", oldest);
	else if (cause->is_growing)
		table_add(table, STYLE_HOT, "%.1f-%.1f s, growing", youngest, oldest);
	else
		table_add(table, STYLE_PLAIN, "%.1f-%.1f s", youngest, oldest);
	add_breakdown(table, &cause->breakdown);
}

static const struct layout layouts[EVENT_KIND_COUNT] = {
	[EVENT_OFF_CPU] = {"Where your code waits",
                           "Where libraries wait",
                           {{"Share"}, {"Time"}, {"Longest"}, {"Kind", COLUMN_KEEPS_START}, PLACE_COLUMNS},
                           add_wait_details},
	[EVENT_WALL] = {"Where your code runs and waits",
                        "Where libraries run and wait",
                        {{"Share"}, {"Time"}, {"Longest"}, {"Kind", COLUMN_KEEPS_START}, PLACE_COLUMNS},
                        add_wait_details},
	[EVENT_ALLOC] = {"Lines of your code that allocate most",
                         "Lines of libraries that allocate most",
                         {{"Share"}, {"Bytes"}, {"Rate"}, {"Types", COLUMN_KEEPS_START}, PLACE_COLUMNS},
                         add_allocation_details},
	[EVENT_LIVE] = {"Lines of your code whose objects stay",
                        "Lines of libraries whose objects stay",
                        {{"Share"},
                         {"Bytes"},
                         {"Age", COLUMN_KEEPS_END},
                         {"Types", COLUMN_KEEPS_START},
                         PLACE_COLUMNS},
                        add_live_details},
};

/* The cells of PLACE_COLUMNS. */
static void add_place(struct table *table, const struct report *report, const struct cause *cause)
{
	const struct site *site = &report->profile->sites.items[cause->site];
	const char *title = function_title(report->profile, site->function);
	AUTO_FREE char *place = describe_place(report->profile, site->file, site->line);
	table_add(table, STYLE_COOL, "%s%s", site->line ? place : title,
	          table_mark(table, is_mostly_inferred(cause->approximate, cause->sum.weight)));
	table_add(table, STYLE_PLAIN, "%s", site->line ? title : "");
	table_add(table, STYLE_FAINT, "%s", report_source_line(report, site->file, site->line));
}

static bool has_own_cause(const struct causes *causes, const struct profile *profile)
{
	vector_each (cause, causes)
		if (cause_is_own(cause, profile))
			return true;
	return false;
}

struct wanted_rows {
	bool is_own;
	size_t limit;
	unsigned least_percent;
};

static void print_causes(const struct report *report, const struct terminal *terminal,
                         const struct tally *tally, const struct causes *causes, struct wanted_rows wanted,
                         const char *total)
{
	const struct layout *layout = &layouts[tally->kind];
	struct table table = TABLE_OF(layout->columns);
	size_t rows = 0;
	vector_each (cause, causes) {
		if (rows == wanted.limit || cause_is_own(cause, report->profile) != wanted.is_own ||
		    weight_percent(cause->sum.weight, &tally->all) < wanted.least_percent)
			continue;
		rows++;
		table_add_share(&table, cause->sum.weight, &tally->all);
		table_add_amount(&table, STYLE_PLAIN, cause->sum.weight, tally);
		layout->add_details(&table, report, cause);
		add_place(&table, report, cause);
	}
	AUTO_FREE char *heading =
		xformat("%s%s", wanted.is_own ? layout->own_heading : layout->library_heading, total);
	table_print(&table, terminal, heading);
}

static char *describe_total(const struct report *report, const struct tally *tally)
{
	struct amount_text total = tally_amount(tally, tally->all.weight);
	uint64_t idle = report->notes->idle_time, rate = report_rate(report, tally->all.weight);
	if (tally->unit == UNIT_NANOSECONDS && idle)
		return xformat(" (of %s in all threads; --idle adds %s)", total.text,
		               format_amount(idle, UNIT_NANOSECONDS).text);
	if (tally->unit == UNIT_NANOSECONDS)
		return xformat(" (of %s in all threads)", total.text);
	if (tally->kind == EVENT_ALLOC && rate)
		return xformat(" (of %s, at %s/s)", total.text, format_amount(rate, UNIT_BYTES).text);
	return xformat(" (of %s)", total.text);
}

/* Time on a run queue is no fault of the line at which it is spent. */
static void print_shortage_of_processors(const struct report *report, const struct terminal *terminal,
                                         const struct tally *tally)
{
	uint64_t runnable = 0;
	vector_each (entry, &report->profile->entries)
		if (entry->wait == WAIT_RUNNABLE && tally_has_entry(tally, report->profile, entry))
			runnable += entry->sum.weight;
	if (weight_percent(runnable, &tally->all) >= NOTABLE_RUNNABLE_PERCENT)
		terminal_paragraph(
			terminal, STYLE_NOTE,
			"  %.0f%% is waiting for a processor (runnable): the machine is busy, or a CPU quota is too low.",
			weight_percent(runnable, &tally->all));
}

void print_first_causes(const struct report *report, const struct terminal *terminal,
                        const struct tally *tally)
{
	CLEANUP(causes_free) struct causes causes = causes_of_tally(tally, report->profile);
	AUTO_FREE char *total = describe_total(report, tally);
	print_causes(report, terminal, tally, &causes,
	             (struct wanted_rows){has_own_cause(&causes, report->profile), report->first_limit},
	             total);
	print_shortage_of_processors(report, terminal, tally);
}

/* As --time takes it. */
static struct clock_text format_start(const struct profile *profile, uint64_t time)
{
	if (profile->wall_clock_offset)
		return format_time_of_day((int64_t)(time + profile->wall_clock_offset));
	struct clock_text start;
	snprintf(start.text, sizeof(start.text), "%.2f s", (double)(time - profile->first_time) / SECOND);
	return start;
}

static void print_longest_waits(const struct report *report, const struct terminal *terminal,
                                const struct causes *causes)
{
	static const struct column columns[] = {{"Length"},
	                                        {"At"},
	                                        {"Kind", COLUMN_KEEPS_START},
	                                        {"Thread", COLUMN_KEEPS_END},
	                                        PLACE_COLUMNS};
	const struct profile *profile = report->profile;
	AUTO_RANKING longest = vector_rank_by(causes, longest_wait.length);
	struct table table = TABLE_OF(columns);
	longest.count = MIN(longest.count,
	                    report->limit == SIZE_MAX ? SIZE_MAX : MIN(report->limit, LONGEST_WAITS_SHOWN));
	vector_each (item, &longest) {
		const struct cause *cause = *item;
		const struct entry *entry = &profile->entries.items[cause->entry_of_longest_wait];
		table_add(&table, STYLE_PLAIN, "%s",
		          format_amount(cause->longest_wait.length, UNIT_NANOSECONDS).text);
		table_add(&table, STYLE_PLAIN, "%s", format_start(profile, cause->longest_wait.start).text);
		table_add(&table, STYLE_NOTE, "%s", wait_kind_names[entry->wait]);
		table_add(&table, STYLE_PLAIN, "%s",
		          profile_text(profile, profile->tracks.items[entry->track].name));
		add_place(&table, report, cause);
	}
	table_print(&table, terminal, "Longest waits, one for each line");
}

void print_further_causes(const struct report *report, const struct terminal *terminal,
                          const struct tally *tally)
{
	CLEANUP(causes_free) struct causes causes = causes_of_tally(tally, report->profile);
	print_longest_waits(report, terminal, &causes);
	if (has_own_cause(&causes, report->profile))
		print_causes(report, terminal, tally, &causes,
		             (struct wanted_rows){false, report->first_limit,
		                                  report->limit == SIZE_MAX ? 0 : NOTABLE_PERCENT},
		             "");
}

/* The managed frames around the cause's own, innermost first. */
static void print_stack(const struct report *report, const struct terminal *terminal,
                        const struct cause *cause)
{
	const struct profile *profile = report->profile;
	struct stack stack = profile_stack(profile, profile->entries.items[cause->entry].stack);
	CLEANUP(free_indirect) VECTOR(const struct site *) frames = {0};
	size_t blamed = SIZE_MAX, around = report->limit == SIZE_MAX ? stack.depth : FRAMES_AROUND_A_LINE;
	for (const uint32_t *index = stack.sites + stack.depth; index-- > stack.sites;) {
		blamed = *index == cause->site ? MIN(blamed, frames.count) : blamed;
		if (profile->sites.items[*index].line &&
		    runtime_is_managed(profile_function_at(profile, *index)->runtime))
			vector_push(&frames, &profile->sites.items[*index]);
	}
	for (size_t i = blamed - MIN(blamed, around); i < MIN(frames.count, blamed + around + 1); i++) {
		const struct site *site = frames.items[i];
		AUTO_FREE char *place = describe_place(profile, site->file, site->line);
		terminal_line(terminal, i == blamed ? STYLE_COOL : STYLE_FAINT, "    %c %s  %s",
		              i == blamed ? '>' : ' ', function_title(profile, site->function), place);
	}
}

static void print_stall(const struct report *report, const struct terminal *terminal,
                        const struct stall *stall, const struct cause *cause)
{
	const struct profile *profile = report->profile;
	const struct site *site = &profile->sites.items[cause->site];
	AUTO_FREE char *kinds = describe_breakdown(&cause->breakdown),
		       *place = describe_place(profile, site->file, site->line);
	terminal_paragraph(terminal, STYLE_PLAIN, "  %s at %s in %s, with %s (%s) in %s",
	                   format_amount(stall->time.length, UNIT_NANOSECONDS).text,
	                   format_start(profile, stall->time.start).text,
	                   profile_text(profile, profile->tracks.items[stall->moments.items->track].name),
	                   format_amount(MIN(cause->sum.weight, stall->time.length), UNIT_NANOSECONDS).text,
	                   kinds, site->line ? place : function_title(profile, site->function));
	print_stack(report, terminal, cause);
}

void print_stalls(const struct report *report, const struct terminal *terminal)
{
	const struct stall_list *stalls = &report->notes->stalls.found;
	if (!stalls->count)
		return;
	CLEANUP(int_map_free) struct int_map shown = {0};
	AUTO_FREE char *heading = xformat("Longest stalls of the event loop, one for each line (of %" PRIu64
	                                  " stall%s, %s in all)",
	                                  stalls->count, plural(stalls->count),
	                                  format_amount(stalls->total_length, UNIT_NANOSECONDS).text);
	size_t left = report->limit == SIZE_MAX ? SIZE_MAX : MIN(report->limit, STALLS_SHOWN);
	terminal_heading(terminal, heading);
	for (size_t i = 0; left && i < stalls->longest.count; i++) {
		CLEANUP(causes_free)
		struct causes causes = causes_of_stall(&stalls->longest.items[i], report->profile);
		uint64_t line = line_key(&report->profile->sites.items[causes.items->site]);
		if (int_map_get(&shown, line))
			continue;
		int_map_set(&shown, line, true);
		print_stall(report, terminal, &stalls->longest.items[i], causes.items);
		left--;
	}
}
