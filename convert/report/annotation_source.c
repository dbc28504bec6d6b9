#include <inttypes.h>

#include "convert/report/annotation.h"
#include "convert/report/phrases.h"
#include "convert/report/table.h"

/* A gap between sampled lines is left out if it is longer than the second. */
enum { CONTEXT_LINES = 2, LONGEST_GAP = 24, CALLEES_SHOWN = 4, TAB_WIDTH = 4, MOST_OTHER_EVENTS = 3 };

/* What one line calls. */
struct call {
	uint32_t file, line, callee;
	bool is_inlined;
	uint64_t weight;
};

struct listing {
	const struct annotation *annotation;
	struct table table;
	VECTOR(struct call) calls;                     /* by place, the most sampled first */
	const struct tally *others[MOST_OTHER_EVENTS]; /* waits and memory, which get a column each */
	size_t other_count;
	const struct source_text *source;
	uint64_t next_line; /* 0 before a file's first */
};

static int compare_calls(const void *left, const void *right)
{
	const struct call *a = left, *b = right;
	return COMPARE(a->file, b->file) ?: COMPARE(a->line, b->line) ?: COMPARE(b->weight, a->weight) ?: COMPARE(a->callee, b->callee);
}

static void list_calls(struct listing *listing)
{
	const struct profile *profile = listing->annotation->profile;
	CLEANUP(intern_free) struct intern_table keys = {0};
	CLEANUP(int_map_free) struct int_map stamps = {0};
	vector_each (entry, &profile->entries) {
		struct stack stack = profile_stack(profile, entry->stack);
		for (size_t i = 1;
		     i < stack.depth && tally_has_entry(listing->annotation->tally, profile, entry); i++) {
			const struct site *site = &profile->sites.items[stack.sites[i - 1]],
					  *callee = &profile->sites.items[stack.sites[i]];
			uint32_t key[] = {site->file, site->line, callee->function,
			                  callee->kind == KIND_INLINED};
			uint32_t id = site->function == listing->annotation->function
			                      ? intern(&keys, key, sizeof(key))
			                      : 0;
			if (!id || int_map_get_pointer(&stamps, id) == entry)
				continue;
			int_map_set_pointer(&stamps, id, entry);
			struct call *call = vector_slot(&listing->calls, id - 1);
			*call = (struct call){key[0], key[1], key[2], key[3],
			                      call->weight + entry->sum.weight};
		}
	}
	vector_sort(&listing->calls, compare_calls);
}

/* `other_totals` has one for each of the other events, or is NULL. */
static void add_row(struct listing *listing, const struct line_count *count, const uint64_t *other_totals,
                    uint64_t number, enum style style, const char *text)
{
	const struct tally *tally = listing->annotation->tally;
	const struct function_count *function = &tally->functions.items[listing->annotation->function];
	bool is_hot = count->line && count->total * 10 >= function->total;
	size_t tabs = strspn(text, "\t");
	table_add_amount(&listing->table, is_hot ? STYLE_HOT : style, count->self, tally);
	table_add_amount(&listing->table, is_hot ? STYLE_HOT : style, count->total, tally);
	for (size_t i = 0; i < listing->other_count; i++)
		table_add_amount(&listing->table, style, other_totals ? other_totals[i] : 0,
		                 listing->others[i]);
	if (is_mostly_inferred(count->approximate_total, count->total))
		table_add(&listing->table, STYLE_FAINT, "%" PRIu64 "%s", number,
		          table_mark(&listing->table, true));
	else
		table_add_count(&listing->table, STYLE_FAINT, number);
	table_add(&listing->table, is_hot ? STYLE_TITLE : style, "%*s%s",
	          (int)MIN(tabs, LONGEST_GAP) * TAB_WIDTH, "", text + tabs);
}

/* Returns the first call after the line's. */
static const struct call *add_calls(struct listing *listing, const struct call *call,
                                    const struct line_count *line)
{
	const struct profile *profile = listing->annotation->profile;
	const struct call *end = listing->calls.items + listing->calls.count;
	while (call < end &&
	       (call->file < line->file || (call->file == line->file && call->line < line->line)))
		call++;
	for (size_t shown = 0; call < end && call->file == line->file && call->line == line->line; call++) {
		AUTO_FREE char *text = xformat("        \u21b3 %s%s", function_title(profile, call->callee),
		                               call->is_inlined ? " (inlined)" : "");
		if (shown++ < CALLEES_SHOWN || listing->annotation->shows_all)
			add_row(listing, &(struct line_count){.total = call->weight}, NULL, 0, STYLE_COOL,
			        text);
	}
	return call;
}

/* The lines without samples that come before `end`. */
static void add_quiet_lines(struct listing *listing, uint64_t end)
{
	for (const char *text;
	     listing->next_line < end && (text = source_text_line(listing->source, listing->next_line));
	     listing->next_line++)
		add_row(listing, &(struct line_count){0}, NULL, listing->next_line, STYLE_PLAIN, text);
}

static void add_lead_up(struct listing *listing, uint64_t line)
{
	const struct function *function =
		&listing->annotation->profile->functions.items[listing->annotation->function];
	if (!listing->next_line)
		listing->next_line = function->start_line && function->start_line <= line
		                             ? function->start_line
		                             : MAX(line, CONTEXT_LINES + 1) - CONTEXT_LINES;
	if (listing->source && line - listing->next_line > LONGEST_GAP) {
		add_quiet_lines(listing, listing->next_line + CONTEXT_LINES);
		add_row(listing, &(struct line_count){0}, NULL, 0, STYLE_FAINT, "...");
		listing->next_line = line - CONTEXT_LINES;
	}
	add_quiet_lines(listing, line);
	listing->next_line = line + 1;
}

static void finish_file(struct listing *listing, uint32_t file)
{
	const struct annotation *annotation = listing->annotation;
	AUTO_FREE char *path = describe_place(annotation->profile, file, 0);
	add_quiet_lines(listing, listing->next_line + CONTEXT_LINES);
	table_print(&listing->table, &annotation->terminal, path);
	if (source_has_changed(annotation->sources, file))
		terminal_paragraph(&annotation->terminal, STYLE_NOTE,
		                   "  The file has changed since it was loaded: name a folder that has the "
		                   "version that ran with --source-dir.");
	else if (!listing->source && !annotation->sources->options->is_off)
		terminal_paragraph(&annotation->terminal, STYLE_FAINT,
		                   "  The source was not found: name its folder with --source-dir.");
	if (listing->source && listing->source->may_have_changed)
		terminal_paragraph(&annotation->terminal, STYLE_NOTE,
		                   "  The file is newer than the recording, so its lines may have moved.");
	listing->next_line = 0;
}

/* A line of the function that has samples of any event. */
struct listed_line {
	struct line_count count;
	uint64_t other_totals[MOST_OTHER_EVENTS];
	struct breakdown breakdowns[EVENT_KIND_COUNT];
};

struct listed_lines {
	struct listed_line *items;
	size_t count, capacity;
};

static int compare_lines(const void *left, const void *right)
{
	const struct line_count *a = left, *b = right;
	return COMPARE(a->file, b->file) ?: COMPARE(a->line, b->line);
}

/* All tallies of a profile have the same lines in the same order. */
static struct listed_lines list_lines(const struct listing *listing)
{
	const struct annotation *annotation = listing->annotation;
	struct listed_lines lines = {0};
	for (size_t index = 0; index < annotation->tally->lines.count; index++) {
		struct listed_line line = {annotation->tally->lines.items[index]};
		bool has_samples = line.count.total;
		for (size_t i = 0; i < listing->other_count; i++) {
			line.other_totals[i] = listing->others[i]->lines.items[index].total;
			has_samples |= line.other_totals[i] != 0;
		}
		if (line.count.function == annotation->function && has_samples)
			vector_push(&lines, line);
	}
	vector_sort(&lines, compare_lines);
	return lines;
}

/* Of a function that is on the stack several times, the innermost activation's line counts. */
static void break_down_lines(const struct annotation *annotation, const struct tally *tally,
                             const struct listed_lines *lines)
{
	const struct profile *profile = annotation->profile;
	vector_each (entry, &profile->entries) {
		struct stack stack = profile_stack(profile, entry->stack);
		size_t depth = tally_has_entry(tally, profile, entry) ? stack.depth : 0;
		while (depth && profile->sites.items[stack.sites[depth - 1]].function != annotation->function)
			depth--;
		if (!depth)
			continue;
		const struct site *site = &profile->sites.items[stack.sites[depth - 1]];
		struct line_count key = {.file = site->file, .line = site->line};
		struct listed_line *line =
			bsearch(&key, lines->items, lines->count, sizeof(*line), compare_lines);
		if (line)
			breakdown_add(&line->breakdowns[tally->kind], profile, entry, entry->sum.weight);
	}
}

/* What the line waits for, and the types that it allocates. It empties the breakdowns. */
static void add_breakdowns(struct listing *listing, struct listed_line *line)
{
	for (enum event_kind kind = 0; kind < EVENT_KIND_COUNT; kind++) {
		breakdown_settle(&line->breakdowns[kind]);
		AUTO_FREE char *parts = describe_breakdown(&line->breakdowns[kind]),
			       *text = *parts ? xformat("        %s: %s", event_kind_noun(kind), parts)
		                              : NULL;
		if (text)
			add_row(listing, &(struct line_count){0}, NULL, 0, STYLE_NOTE, text);
		vector_free(&line->breakdowns[kind]);
	}
}

/* Returns how many there are. */
static size_t choose_columns(struct listing *listing, struct column *columns)
{
	size_t count = 0;
	columns[count++] = (struct column){"Self"};
	columns[count++] = (struct column){"Total"};
	vector_each (tally, listing->annotation->tallies) {
		if (tally == listing->annotation->tally || !side_column_title(tally) ||
		    listing->other_count == MOST_OTHER_EVENTS)
			continue;
		listing->others[listing->other_count++] = tally;
		columns[count++] = (struct column){side_column_title(tally)};
	}
	columns[count++] = (struct column){"Line"};
	columns[count++] = (struct column){"Source", COLUMN_KEEPS_START};
	return count;
}

static void print_share(const struct annotation *annotation, const struct tally *tally)
{
	const struct function_count *count = &tally->functions.items[annotation->function];
	struct tally alone = *tally;
	alone.samples_of_other_events = 0;
	AUTO_FREE char *all = describe_samples(annotation->profile, &alone);
	terminal_paragraph(
		&annotation->terminal, STYLE_PLAIN, "  self %s (%.1f%%) and total %s (%.1f%%) of %s",
		tally_amount(tally, count->self).text, weight_percent(count->self, &tally->all),
		tally_amount(tally, count->total).text, weight_percent(count->total, &tally->all), all);
}

static void print_summary(const struct annotation *annotation)
{
	const struct terminal *terminal = &annotation->terminal;
	const struct function *function = &annotation->profile->functions.items[annotation->function];
	const struct function_count *count = &annotation->tally->functions.items[annotation->function];
	AUTO_FREE char *name = function_whole_name(annotation->profile, function),
		       *origin = describe_origin(annotation->profile, function),
		       *tiers = describe_tiers(annotation->profile, count->tiers);
	terminal_paragraph(terminal, STYLE_TITLE, "%s%s%s", name, *origin ? " in " : "", origin);
	print_share(annotation, annotation->tally);
	if (*tiers && !tally_has_amounts(annotation->tally))
		terminal_paragraph(terminal, STYLE_PLAIN, "  self time by tier: %s", tiers);
	vector_each (tally, annotation->tallies)
		if (tally != annotation->tally && tally->functions.items[annotation->function].total)
			print_share(annotation, tally);
}

void annotate_source(const struct annotation *annotation)
{
	struct column columns[MOST_OTHER_EVENTS + 4];
	struct listing listing = {annotation, {columns}};
	listing.table.column_count = choose_columns(&listing, columns);
	struct listed_lines lines = list_lines(&listing);
	print_summary(annotation);
	list_calls(&listing);
	vector_each (tally, annotation->tallies)
		if (tally_has_amounts(tally) && lines.count)
			break_down_lines(annotation, tally, &lines);
	const struct call *call = listing.calls.items;
	vector_each (line, &lines) {
		const struct line_count *count = &line->count;
		listing.source = sources_find(annotation->sources, count->file);
		add_lead_up(&listing, count->line);
		add_row(&listing, count, line->other_totals, count->line, STYLE_PLAIN,
		        source_text_line(listing.source, count->line) ?: "");
		add_breakdowns(&listing, line);
		call = call ? add_calls(&listing, call, count) : NULL;
		if (line == vector_last(&lines) || line[1].count.file != count->file)
			finish_file(&listing, count->file);
	}
	if (!lines.count && call) {
		add_calls(&listing, call, &(struct line_count){call->file});
		table_print(&listing.table, &annotation->terminal, "Its lines are not known. It calls");
	}
	vector_free(&lines);
	vector_free(&listing.calls);
}
