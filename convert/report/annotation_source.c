#include <inttypes.h>

#include "convert/report/annotation.h"
#include "convert/report/phrases.h"
#include "convert/report/table.h"

/* A gap between sampled lines is left out if it is longer than the second. */
enum { CONTEXT_LINES = 2, LONGEST_GAP = 24, CALLEES_SHOWN = 4, TAB_WIDTH = 4 };

/* What one line calls. */
struct call {
	uint32_t file, line, callee;
	bool is_inlined;
	uint64_t weight;
};

struct listing {
	const struct annotation *annotation;
	struct table table;
	VECTOR(struct call) calls; /* by place, the most sampled first */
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

static void add_row(struct listing *listing, const struct line_count *count, uint64_t number,
                    enum style style, const char *text)
{
	const struct tally *tally = listing->annotation->tally;
	const struct function_count *function = &tally->functions.items[listing->annotation->function];
	bool is_hot = count->line && count->total * 10 >= function->total;
	size_t tabs = strspn(text, "\t");
	table_add_samples(&listing->table, is_hot ? STYLE_HOT : style, count->self, &tally->all);
	table_add_samples(&listing->table, is_hot ? STYLE_HOT : style, count->total, &tally->all);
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
		AUTO_FREE char *text =
			xformat("        \u21b3 %s%s",
		                profile_text(profile, profile->functions.items[call->callee].label),
		                call->is_inlined ? " (inlined)" : "");
		if (shown++ < CALLEES_SHOWN || listing->annotation->shows_all)
			add_row(listing, &(struct line_count){.total = call->weight}, 0, STYLE_COOL, text);
	}
	return call;
}

/* The lines without samples that come before `end`. */
static void add_quiet_lines(struct listing *listing, uint64_t end)
{
	for (const char *text;
	     listing->next_line < end && (text = source_text_line(listing->source, listing->next_line));
	     listing->next_line++)
		add_row(listing, &(struct line_count){0}, listing->next_line, STYLE_PLAIN, text);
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
		add_row(listing, &(struct line_count){0}, 0, STYLE_FAINT, "...");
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

static int compare_lines(const void *left, const void *right)
{
	const struct line_count *a = left, *b = right;
	return COMPARE(a->file, b->file) ?: COMPARE(a->line, b->line);
}

static void print_summary(const struct annotation *annotation)
{
	const struct terminal *terminal = &annotation->terminal;
	const struct function *function = &annotation->profile->functions.items[annotation->function];
	const struct function_count *count = &annotation->tally->functions.items[annotation->function];
	const struct sample_sum *sum = &annotation->tally->all;
	AUTO_FREE char *name = function_whole_name(annotation->profile, function),
		       *origin = describe_origin(annotation->profile, function),
		       *all = describe_samples(annotation->profile, annotation->tally),
		       *tiers = describe_tiers(annotation->profile, count->tiers);
	terminal_paragraph(terminal, STYLE_TITLE, "%s%s%s", name, *origin ? " in " : "", origin);
	terminal_paragraph(
		terminal, STYLE_PLAIN, "  self %" PRIu64 " (%.1f%%) and total %" PRIu64 " (%.1f%%) of %s",
		weight_in_whole_samples(count->self, sum), weight_percent(count->self, sum),
		weight_in_whole_samples(count->total, sum), weight_percent(count->total, sum), all);
	if (*tiers)
		terminal_paragraph(terminal, STYLE_PLAIN, "  self time by tier: %s", tiers);
}

void annotate_source(const struct annotation *annotation)
{
	static const struct column columns[] = {
		{"Self"}, {"Total"}, {"Line"}, {"Source", COLUMN_KEEPS_START}};
	struct listing listing = {annotation, TABLE_OF(columns)};
	VECTOR(struct line_count) lines = {0};
	print_summary(annotation);
	list_calls(&listing);
	vector_each (line, &annotation->tally->lines)
		if (line->function == annotation->function && line->total)
			vector_push(&lines, *line);
	vector_sort(&lines, compare_lines);
	const struct call *call = listing.calls.items;
	vector_each (line, &lines) {
		listing.source = sources_find(annotation->sources, line->file);
		add_lead_up(&listing, line->line);
		add_row(&listing, line, line->line, STYLE_PLAIN,
		        source_text_line(listing.source, line->line) ?: "");
		call = call ? add_calls(&listing, call, line) : NULL;
		if (line == vector_last(&lines) || line[1].file != line->file)
			finish_file(&listing, line->file);
	}
	if (!lines.count && call) {
		add_calls(&listing, call, &(struct line_count){call->file});
		table_print(&listing.table, &annotation->terminal, "Its lines are not known. It calls");
	}
	vector_free(&lines);
	vector_free(&listing.calls);
}
