#include <math.h>

#include "convert/report/difference.h"
#include "convert/report/phrases.h"
#include "convert/report/table.h"

enum { NOISE_ROWS = 3 };

static void add_row(struct table *table, const struct profile *profile, const struct change *change)
{
	const struct function *function = &profile->functions.items[change->function];
	AUTO_FREE char *place = change->line ? describe_place(profile, change->line->file, change->line->line)
	                                     : describe_origin(profile, function);
	enum style style = change->is_real ? STYLE_PLAIN : STYLE_FAINT;
	table_add(table,
	          !change->is_real     ? style
	          : change->growth > 0 ? STYLE_HOT
	                               : STYLE_COOL,
	          "%+.1f", change->growth);
	table_add(table, STYLE_FAINT, "\u00b1%.1f", change->noise);
	table_add(table, style, "%s", !change->is_real ? "noise" : change->growth > 0 ? "grew" : "shrank");
	table_add(table, style, "%.1f%%", change->percent[BEFORE]);
	table_add(table, style, "%.1f%%", change->percent[AFTER]);
	table_add(table, style, "%s%s", profile_text(profile, function->label),
	          table_mark(table, change->is_approximate));
	table_add(table, STYLE_FAINT, "%s%s", place,
	          table_mark(table, change->line && line_is_mostly_inferred(change->line)));
}

/* As many of those that grew as of those that shrank, and the largest few that are noise. */
static void print_changes(const struct difference *difference, const struct terminal *terminal,
                          const struct change_list *changes, const char *heading)
{
	static const struct column columns[] = {{"Change"},
	                                        {"Noise", .is_optional = true},
	                                        {"", COLUMN_NUMBER},
	                                        {"Before"},
	                                        {"After"},
	                                        {"Function", COLUMN_KEEPS_END},
	                                        {"Hottest line", COLUMN_KEEPS_END, true}};
	struct table table = TABLE_OF(columns);
	size_t grown = 0, shrunk = 0, noisy = 0, left_out = 0;
	vector_each (change, changes) {
		size_t *rows = !change->is_real ? &noisy : change->growth > 0 ? &grown : &shrunk;
		if (++*rows <= (change->is_real ? difference->limit : MIN(difference->limit, NOISE_ROWS)))
			add_row(&table, difference->profile, change);
		else
			left_out += change->is_real;
	}
	table_print(&table, terminal, heading);
	if (left_out)
		terminal_line(terminal, STYLE_FAINT, "  and %zu more beyond noise", left_out);
}

static bool has_real_change(const struct change_list *changes)
{
	return changes->count && changes->items->is_real;
}

static bool has_growth(const struct change_list *changes)
{
	return has_real_change(changes) && changes->items->growth > 0;
}

void difference_write_text(const struct difference *difference, struct output *output)
{
	static const char own_heading[] = "Your functions, with the libraries and native code that they call";
	const struct comparison *comparison = difference->comparison;
	struct terminal terminal = terminal_over(output->stream);
	for (enum side side = 0; side < SIDE_COUNT; side++) {
		AUTO_FREE char *samples = describe_samples(difference->profile, &comparison->tallies[side]);
		terminal_paragraph(&terminal, STYLE_PLAIN, "%s %s: %s",
		                   side == BEFORE ? "Before:" : "After: ", difference->inputs[side].name,
		                   samples);
	}
	if (has_real_change(&comparison->own) || has_real_change(&comparison->self))
		terminal_paragraph(&terminal, STYLE_TITLE, "Figures are in percent of %s.",
		                   comparison->is_absolute ? "all the time before" : "each profile");
	else
		terminal_paragraph(&terminal, STYLE_TITLE, "Nothing changed beyond noise.");
	bool own_comes_first = has_growth(&comparison->own) || !has_growth(&comparison->self);
	if (own_comes_first)
		print_changes(difference, &terminal, &comparison->own, own_heading);
	print_changes(difference, &terminal, &comparison->self, "All functions, by self time");
	if (!own_comes_first)
		print_changes(difference, &terminal, &comparison->own, own_heading);
}
