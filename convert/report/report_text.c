#include <inttypes.h>

#include "common/base/clock.h"
#include "convert/report/phrases.h"
#include "convert/report/report.h"
#include "convert/report/table.h"

static void add_function(struct table *table, const struct report *report, const struct function_count *count)
{
	table_add(table, STYLE_PLAIN, "%s%s",
	          profile_text(report->profile, report->profile->functions.items[count->function].label),
	          table_mark(table, is_mostly_inferred(count->approximate_self, count->self)));
}

/* Returns how many there are. Those with a smaller share than `least_percent` are not worth a row. */
static size_t print_lines(const struct report *report, const struct terminal *terminal, bool is_own,
                          unsigned least_percent, const char *heading)
{
	static const struct column columns[] = {{"Share"},
	                                        {"Samples", .is_optional = true},
	                                        {"Line", COLUMN_KEEPS_END},
	                                        {"Function", COLUMN_KEEPS_END},
	                                        {"Source", COLUMN_KEEPS_START, true}};
	AUTO_RANKING lines = report_rank_lines(report, is_own);
	struct table table = TABLE_OF(columns);
	vector_each (item, &lines) {
		const struct line_count *line = *item;
		uint64_t weight = is_own ? line->own : line->called;
		if (weight_percent(weight, &report->tally->all) < least_percent)
			break;
		AUTO_FREE char *place = describe_place(report->profile, line->file, line->line);
		table_add_share(&table, weight, &report->tally->all);
		table_add_samples(&table, STYLE_PLAIN, weight, &report->tally->all);
		table_add(&table, STYLE_COOL, "%s%s", place,
		          table_mark(&table, line_is_mostly_inferred(line)));
		table_add(&table, STYLE_PLAIN, "%s", function_title(report->profile, line->function));
		table_add(&table, STYLE_FAINT, "%s", report_source_line(report, line));
	}
	table_print(&table, terminal, heading);
	return lines.count;
}

static void print_functions(const struct report *report, const struct terminal *terminal)
{
	static const struct column columns[] = {{"Self"},
	                                        {"Total"},
	                                        {"Function", COLUMN_KEEPS_END},
	                                        {"Where", COLUMN_KEEPS_END, true},
	                                        {"Tier", COLUMN_KEEPS_START, true}};
	AUTO_RANKING functions = vector_rank_by(&report->tally->functions, self);
	struct table table = TABLE_OF(columns);
	functions.count = MIN(functions.count, report->limit);
	vector_each (item, &functions) {
		const struct function_count *count = *item;
		AUTO_FREE char *origin = describe_origin(report->profile,
		                                         &report->profile->functions.items[count->function]),
			       *tiers = describe_tiers(report->profile, count->tiers);
		table_add_share(&table, count->self, &report->tally->all);
		table_add_share(&table, count->total, &report->tally->all);
		add_function(&table, report, count);
		table_add(&table, STYLE_COOL, "%s", origin);
		table_add(&table, STYLE_FAINT, "%s", tiers);
	}
	table_print(&table, terminal, "Hottest functions");
}

static void print_notable(const struct report *report, const struct terminal *terminal)
{
	static const struct column columns[] = {
		{"Self"}, {"Function", COLUMN_KEEPS_END}, {"Why", COLUMN_KEEPS_START}};
	AUTO_RANKING functions = vector_rank_by(&report->tally->functions, total);
	struct table table = TABLE_OF(columns);
	size_t rows = 0;
	vector_each (item, &functions) {
		const struct function_count *count = *item;
		uint32_t versions = report->profile->functions.items[count->function].versions;
		bool is_stuck = tally_is_stuck(report->tally, report->profile, count);
		if ((!is_stuck && versions < NOTABLE_VERSIONS) || rows++ >= report->limit)
			continue;
		table_add_share(&table, count->self, &report->tally->all);
		add_function(&table, report, count);
		if (is_stuck)
			table_add(&table, STYLE_NOTE, "%.0f%% interpreted",
			          100 * (double)count->interpreted / (double)count->self);
		else
			table_add(&table, STYLE_NOTE, "compiled %u times or more", versions);
	}
	table_print(&table, terminal, "Stuck in the interpreter, or compiled again and again");
}

static void print_runtimes(const struct report *report, const struct terminal *terminal)
{
	static const struct column columns[] = {{"Self"},
	                                        {"Samples", .is_optional = true},
	                                        {"Runtime", COLUMN_KEEPS_START},
	                                        {"Tier", COLUMN_KEEPS_START}};
	AUTO_RANKING runtimes = report_rank_runtimes(report);
	struct table table = TABLE_OF(columns);
	vector_each (item, &runtimes) {
		const struct runtime_count *count = *item;
		AUTO_FREE char *tiers = describe_tiers(report->profile, count->tiers);
		table_add_share(&table, count->weight, &report->tally->all);
		table_add_samples(&table, STYLE_PLAIN, count->weight, &report->tally->all);
		table_add(&table, STYLE_PLAIN, "%s", runtime_name(count->runtime));
		table_add(&table, STYLE_PLAIN, "%s", tiers);
	}
	table_print(&table, terminal, "Runtimes and tiers");
}

static void print_threads(const struct report *report, const struct terminal *terminal)
{
	static const struct column columns[] = {{"Share"},
	                                        {"Samples", .is_optional = true},
	                                        {"Pid", .is_optional = true},
	                                        {"Tid"},
	                                        {"Thread", COLUMN_KEEPS_START}};
	AUTO_RANKING tracks = vector_rank_by(&report->tally->tracks, weight);
	struct table table = TABLE_OF(columns);
	for (size_t i = 0; i < MIN(tracks.count, report->limit); i++) {
		const struct track_count *count = tracks.items[i];
		const struct track *track = &report->profile->tracks.items[count->track];
		table_add_share(&table, count->weight, &report->tally->all);
		table_add_samples(&table, STYLE_PLAIN, count->weight, &report->tally->all);
		table_add_count(&table, STYLE_PLAIN, MAX(track->pid, 0));
		table_add_count(&table, STYLE_PLAIN, MAX(track->tid, 0));
		table_add(&table, STYLE_PLAIN, "%s", profile_text(report->profile, track->name));
	}
	table_print(&table, terminal, "Threads");
	if (tracks.count > report->limit)
		terminal_line(terminal, STYLE_FAINT, "  and %zu more", tracks.count - report->limit);
}

static void print_health(const struct report *report, const struct terminal *terminal)
{
	AUTO_FREE char *text = input_describe(report->input);
	terminal_heading(terminal, "Health");
	for (char *rest = text, *line; (line = strsep(&rest, "\n"));)
		terminal_paragraph(terminal, STYLE_PLAIN, "  %s", line);
}

void report_write_text(const struct report *report, struct output *output)
{
	const struct profile *profile = report->profile;
	struct terminal terminal = terminal_over(output->stream);
	AUTO_FREE char *samples = describe_samples(profile, report->tally),
		       *span = xformat(", over %.2f s",
	                               (double)(profile->last_time - profile->first_time) / SECOND);
	terminal_paragraph(&terminal, STYLE_TITLE, "%s: %s%s", report->input->name, samples,
	                   profile->last_time > profile->first_time ? span : "");
	bool has_own =
		print_lines(report, &terminal, true, 0,
	                    "Hottest lines of your code, with the libraries and native code that they call");
	print_functions(report, &terminal);
	print_lines(report, &terminal, false, has_own && report->limit != SIZE_MAX ? NOTABLE_PERCENT : 0,
	            has_own ? "Hottest lines of libraries" : "Hottest lines");
	print_notable(report, &terminal);
	print_runtimes(report, &terminal);
	if (!profile->lacks_runtimes)
		print_threads(report, &terminal);
	print_health(report, &terminal);
}
