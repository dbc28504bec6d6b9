#include <inttypes.h>

#include "common/base/clock.h"
#include "convert/analysis/label_groups.h"
#include "convert/report/phrases.h"
#include "convert/report/report.h"

static void add_function(struct table *table, const struct report *report, const struct function_count *count)
{
	table_add(table, STYLE_PLAIN, "%s%s", function_title(report->profile, count->function),
	          table_mark(table, is_mostly_inferred(count->approximate_self, count->self)));
}

static struct column amount_column(const struct tally *tally)
{
	const char *title = tally->unit == UNIT_BYTES ? "Bytes" : "Time";
	return (struct column){tally_has_amounts(tally) ? title : "Samples", .is_optional = true};
}

static bool has_own_lines(const struct tally *tally)
{
	AUTO_RANKING lines = report_rank_lines(tally, true, 1);
	return lines.count;
}

static void print_lines(const struct report *report, const struct terminal *terminal,
                        const struct tally *tally, bool is_own, const char *heading)
{
	const struct column columns[] = {{"Share"},
	                                 amount_column(tally),
	                                 {"Line", COLUMN_KEEPS_END},
	                                 {"Function", COLUMN_KEEPS_END},
	                                 {"Source", COLUMN_KEEPS_START, true}};
	bool is_first_list = is_own || !has_own_lines(tally),
	     shows_all = is_first_list || report->limit == SIZE_MAX;
	AUTO_RANKING lines =
		report_rank_lines(tally, is_own, is_first_list ? report->first_limit : report->limit);
	struct table table = TABLE_OF(columns);
	vector_each (item, &lines) {
		const struct line_count *line = *item;
		uint64_t weight = is_own ? line->own : line->called;
		if (!shows_all && weight_percent(weight, &tally->all) < NOTABLE_PERCENT)
			break;
		AUTO_FREE char *place = describe_place(report->profile, line->file, line->line);
		table_add_share(&table, weight, &tally->all);
		table_add_amount(&table, STYLE_PLAIN, weight, tally);
		table_add(&table, STYLE_COOL, "%s%s", place,
		          table_mark(&table, line_is_mostly_inferred(line)));
		table_add(&table, STYLE_PLAIN, "%s", function_title(report->profile, line->function));
		table_add(&table, STYLE_FAINT, "%s", report_source_line(report, line->file, line->line));
	}
	table_print(&table, terminal, heading);
}

static void print_first_lines(const struct report *report, const struct terminal *terminal,
                              const struct tally *tally)
{
	bool has_own = has_own_lines(tally);
	AUTO_FREE char *event = xformat(" by %s", profile_text(report->profile, tally->event)),
		       *heading =
			       xformat("Hottest lines%s%s%s", has_own ? " of your code" : "",
	                               tally == report->tally ? "" : event,
	                               has_own ? ", with the libraries and native code that they call" : "");
	print_lines(report, terminal, tally, has_own, heading);
}

static void print_work(const struct report *report, const struct terminal *terminal)
{
	const struct column columns[] = {
		{"Share"}, amount_column(report->tally), {"Work", COLUMN_KEEPS_START}};
	const uint64_t *work = report->tally->work;
	AUTO_RANKING ranking =
		rank_items(work + WORK_COLLECTION, WORK_COUNT - WORK_COLLECTION, sizeof(*work), 0);
	struct table table = TABLE_OF(columns);
	vector_each (item, &ranking) {
		const uint64_t *weight = *item;
		table_add_share(&table, *weight, &report->tally->all);
		table_add_amount(&table, STYLE_PLAIN, *weight, report->tally);
		table_add(&table, STYLE_PLAIN, "%s", work_names[weight - work]);
	}
	table_print(&table, terminal, "What the runtime and the kernel cost");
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
	table_print(&table, terminal, tally_has_amounts(report->tally) ? "Functions" : "Hottest functions");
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
	const struct column columns[] = {{"Self"},
	                                 amount_column(report->tally),
	                                 {"Runtime", COLUMN_KEEPS_START},
	                                 {"Tier", COLUMN_KEEPS_START}};
	AUTO_RANKING runtimes = report_rank_runtimes(report);
	struct table table = TABLE_OF(columns);
	vector_each (item, &runtimes) {
		const struct runtime_count *count = *item;
		AUTO_FREE char *tiers = describe_tiers(report->profile, count->tiers);
		table_add_share(&table, count->weight, &report->tally->all);
		table_add_amount(&table, STYLE_PLAIN, count->weight, report->tally);
		table_add(&table, STYLE_PLAIN, "%s", runtime_name(count->runtime));
		table_add(&table, STYLE_PLAIN, "%s", tiers);
	}
	table_print(&table, terminal, "Runtimes and tiers");
}

/* Naming threads opens their pools. */
static void print_threads(const struct report *report, const struct terminal *terminal)
{
	const struct column columns[] = {{"Share"},
	                                 amount_column(report->tally),
	                                 {"Pid", .is_optional = true},
	                                 {"Tid"},
	                                 {"Thread", COLUMN_KEEPS_END}};
	CLEANUP(free_indirect)
	struct thread_groups groups =
		report_group_threads(report, !report->input->selection.options->threads.count);
	struct table table = TABLE_OF(columns);
	const char *first_pool = NULL;
	for (size_t i = 0; i < MIN(groups.count, report->limit); i++) {
		const struct thread_group *group = &groups.items[i];
		const char *pool =
			group->threads > 1 ? profile_text(report->profile, group->track->pool) : NULL;
		table_add_share(&table, group->weight, &report->tally->all);
		table_add_amount(&table, STYLE_PLAIN, group->weight, report->tally);
		table_add_count(&table, STYLE_PLAIN, group->spans_processes ? 0 : MAX(group->track->pid, 0));
		table_add_count(&table, STYLE_PLAIN, pool ? 0 : MAX(group->track->tid, 0));
		if (pool)
			table_add(&table, STYLE_PLAIN, "%s (%zu threads)", pool, group->threads);
		else
			table_add(&table, STYLE_PLAIN, "%s",
			          profile_text(report->profile, group->track->name));
		first_pool = first_pool ?: pool;
	}
	table_print(&table, terminal, "Threads");
	if (groups.count > report->limit)
		terminal_line(terminal, STYLE_FAINT, "  and %zu more", groups.count - report->limit);
	if (first_pool)
		terminal_paragraph(terminal, STYLE_FAINT, "  --thread '%s' lists a pool's threads.",
		                   first_pool);
}

static void print_labels(const struct report *report, const struct terminal *terminal)
{
	const struct profile *profile = report->profile;
	const struct tallies *tallies = report->tallies;
	CLEANUP(label_groups_free) struct label_groups groups = group_by_labels(tallies, profile);
	struct column columns[MOST_TALLIES + 3] = {{"Share"}, amount_column(report->tally)};
	struct table table = {columns, 2};
	for (size_t i = 1; i < tallies->count; i++)
		columns[table.column_count++] =
			(struct column){side_column_title(&tallies->items[i])
		                                ?: profile_text(profile, tallies->items[i].event)};
	columns[table.column_count++] = (struct column){"Label", COLUMN_KEEPS_START};
	columns[table.column_count++] = (struct column){"Its top line", COLUMN_KEEPS_END, true};
	for (size_t row = 0; row < MIN(groups.count, report->limit); row++) {
		const struct label_group *group = &groups.items[row];
		const struct site *site =
			group->causes.count ? &profile->sites.items[group->causes.items->site] : NULL;
		AUTO_FREE char *place =
			site && site->line ? describe_place(profile, site->file, site->line) : NULL;
		table_add_share(&table, group->weights[0], &report->tally->all);
		for (size_t i = 0; i < tallies->count; i++)
			table_add_amount(&table, STYLE_PLAIN, group->weights[i], &tallies->items[i]);
		table_add(&table, STYLE_PLAIN, "%s=%s", profile_text(profile, group->label.key),
		          profile_text(profile, group->label.value));
		table_add(&table, STYLE_COOL, "%s", place ?: "");
	}
	table_print(&table, terminal, "Labels, of which --label KEY=VALUE chooses one");
	if (groups.count > report->limit)
		terminal_line(terminal, STYLE_FAINT, "  and %zu more", groups.count - report->limit);
}

static void print_health(const struct report *report, const struct terminal *terminal)
{
	AUTO_FREE char *text = input_describe(report->input);
	terminal_heading(terminal, "Health");
	for (char *rest = text, *line; (line = strsep(&rest, "\n"));)
		terminal_paragraph(terminal, STYLE_PLAIN, "  %s", line);
}

static void print_title(const struct report *report, const struct terminal *terminal)
{
	const struct profile *profile = report->profile;
	struct tally shown = *report->tally;
	for (size_t i = 1; i < report->tallies->count; i++)
		shown.samples_of_other_events -= report->tallies->items[i].all.samples;
	struct time_range range = input_time_range(report->input);
	AUTO_FREE char *samples = describe_samples(profile, &shown),
		       *span = xformat(", over %.2f s", (double)range.length / SECOND),
		       *start = xformat(
			       " from %s",
			       format_date_and_time((int64_t)(range.start + profile->wall_clock_offset))
				       .text);
	terminal_paragraph(terminal, STYLE_TITLE, "%s: %s%s%s", report->input->name, samples,
	                   range.length ? span : "", range.length && profile->wall_clock_offset ? start : "");
}

/* The input lists the event once it has read an allocation, even if the object has died. */
static bool has_only_dead_objects(const struct report *report)
{
	bool tracked_objects = false;
	vector_each (event, report->input->events)
		tracked_objects |= event->kind == EVENT_LIVE;
	vector_each (tally, report->tallies)
		tracked_objects &= tally->kind != EVENT_LIVE;
	return tracked_objects && !selection_left_out(&report->input->selection);
}

/* The answer for each event. */
static void print_first_screen(const struct report *report, const struct terminal *terminal)
{
	print_title(report, terminal);
	vector_each (tally, report->tallies)
		(tally_has_amounts(tally) ? print_first_causes : print_first_lines)(report, terminal, tally);
	if (report->tally->all.samples)
		terminal_paragraph(terminal, STYLE_FAINT, "  %s", report->profile->own_rule);
	if (has_only_dead_objects(report))
		terminal_heading(terminal, "None of the sampled objects stayed alive.");
}

void report_write_text(const struct report *report, struct output *output)
{
	const struct tally *first = report->tally;
	struct terminal terminal = terminal_over(output->stream);
	print_first_screen(report, &terminal);
	print_stalls(report, &terminal);
	print_labels(report, &terminal);
	vector_each (tally, report->tallies)
		if (tally_has_amounts(tally))
			print_further_causes(report, &terminal, tally);
	if (report->tallies->count > 1) {
		fputc('\n', terminal.out);
		terminal_paragraph(&terminal, STYLE_NOTE,
		                   "The rest is about %s: choose another event with --event.",
		                   profile_text(report->profile, first->event));
	}
	if (!tally_has_amounts(first))
		print_work(report, &terminal);
	print_functions(report, &terminal);
	if (!tally_has_amounts(first)) {
		if (has_own_lines(first))
			print_lines(report, &terminal, first, false, "Hottest lines of libraries");
		print_notable(report, &terminal);
		print_runtimes(report, &terminal);
	}
	if (!report->profile->lacks_runtimes)
		print_threads(report, &terminal);
	print_health(report, &terminal);
}
