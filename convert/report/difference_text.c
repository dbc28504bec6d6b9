#include <math.h>

#include "common/base/clock.h"
#include "convert/io/text_stream.h"
#include "convert/report/difference.h"
#include "convert/report/phrases.h"
#include "convert/report/table.h"
#include "convert/write/waits.h"

enum { NOISE_ROWS = 3 };

static struct event event_of(const struct comparison *comparison)
{
	return profile_event(comparison->profile, comparison->tallies[BEFORE].event);
}

/* Waits and bytes mean little as percentages alone. */
static void add_figure(struct table *table, enum style style, const struct comparison *comparison,
                       const struct change *change, enum side side)
{
	struct event event = event_of(comparison);
	struct amount_text amount = format_amount(change->weight[side], event.unit);
	if (event_is_counted_in_samples(event.kind))
		table_add(table, style, "%.1f%%", change->percent[side]);
	else if (comparison->is_absolute)
		table_add(table, style, "%s", amount.text);
	else
		table_add(table, style, "%s, %.1f%%", amount.text, change->percent[side]);
}

static void add_row(struct table *table, const struct comparison *comparison, const struct change *change)
{
	const struct profile *profile = comparison->profile;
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
	add_figure(table, style, comparison, change, BEFORE);
	add_figure(table, style, comparison, change, AFTER);
	table_add(table, style, "%s%s", profile_text(profile, function->title),
	          table_mark(table, change->is_approximate));
	table_add(table, STYLE_FAINT, "%s%s", place,
	          table_mark(table, change->line && line_is_mostly_inferred(change->line)));
}

/* As many of those that grew as of those that shrank, and the largest few that are noise. */
static void print_changes(const struct difference *difference, const struct terminal *terminal,
                          const struct comparison *comparison, const struct change_list *changes,
                          const char *heading)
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
			add_row(&table, comparison, change);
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

static bool has_changed_function(const struct comparison *comparison)
{
	return has_real_change(&comparison->own) || has_real_change(&comparison->self);
}

static bool has_any_change(const struct comparison *comparison)
{
	return has_changed_function(comparison) || (comparison->is_absolute && comparison->total.is_real);
}

static bool has_change_in_other_event(const struct difference *difference)
{
	vector_each (other, &difference->others)
		if (has_any_change(other))
			return true;
	return false;
}

static void print_tables(const struct difference *difference, const struct terminal *terminal,
                         const struct comparison *comparison)
{
	static const char own_heading[] = "Your functions, with the libraries and native code that they call";
	bool own_comes_first = has_growth(&comparison->own) || !has_growth(&comparison->self);
	if (own_comes_first)
		print_changes(difference, terminal, comparison, &comparison->own, own_heading);
	print_changes(difference, terminal, comparison, &comparison->self,
	              event_of(comparison).unit == UNIT_BYTES
	                      ? "All functions, by the bytes that they allocate themselves"
	                      : "All functions, by self time");
	if (!own_comes_first)
		print_changes(difference, terminal, comparison, &comparison->own, own_heading);
}

static double seconds_recorded(const struct input *input)
{
	return (double)input_time_range(input).length / SECOND;
}

/* Shares are compared when the runs may differ in length, and then a total means nothing without that. */
static char *describe_total(const struct difference *difference, const struct comparison *comparison)
{
	const struct change *total = &comparison->total;
	struct event event = event_of(comparison);
	struct text_stream text;
	FILE *out = text_stream_open(&text);
	if (comparison->tallies[BEFORE].all.has_periods == comparison->tallies[AFTER].all.has_periods &&
	    event_kind_noun(event.kind))
		fprintf(out, "Total %s: %s \u2192 %s", event_kind_noun(event.kind),
		        format_amount(total->weight[BEFORE], event.unit).text,
		        format_amount(total->weight[AFTER], event.unit).text);
	else
		fprintf(out, "Total %s",
		        event.kind == EVENT_COUNTER && comparison->tallies[BEFORE].event
		                ? profile_text(comparison->profile, event.name)
		                : "samples");
	if (total->weight[BEFORE])
		fprintf(out, ", %+.0f%% (noise \u00b1%.0f%%)", total->growth, total->noise);
	double before = seconds_recorded(&difference->inputs[BEFORE]),
	       after = seconds_recorded(&difference->inputs[AFTER]);
	if (!comparison->is_absolute && before > 0 && after > 0)
		fprintf(out, ", over %.1f s and %.1f s", before, after);
	fputc('.', out);
	return text_stream_close(&text);
}

char *difference_describe_total(const struct difference *difference)
{
	return describe_total(difference, difference->comparison);
}

static const char *describe_figures(const struct comparison *comparison)
{
	if (!comparison->is_absolute)
		return "Changes are in percent of each profile; --absolute compares the amounts.";
	if (!has_changed_function(comparison))
		return "That is beyond noise, though no one function's part of it is.";
	return comparison->total.weight[BEFORE] ? "Changes are in percent of the total before."
	                                        : "Changes are in percent of the total after.";
}

static const char *describe_verdict(const struct difference *difference)
{
	const struct comparison *main = difference->comparison;
	if (has_any_change(main))
		return describe_figures(main);
	if (has_change_in_other_event(difference))
		return "No function's part of it changed beyond noise.";
	return main->is_absolute || !main->total.is_real
	               ? "Nothing changed beyond noise."
	               : "Nothing changed beyond noise as a share of the total; --absolute compares the amounts.";
}

static void print_totals(const struct difference *difference, const struct terminal *terminal)
{
	for (enum side side = 0; side < SIDE_COUNT; side++) {
		struct tally tally = difference->comparison->tallies[side];
		vector_each (other, &difference->others)
			tally.samples_of_other_events -= other->tallies[side].all.samples;
		AUTO_FREE char *samples = describe_samples(difference->profile, &tally);
		terminal_paragraph(terminal, STYLE_PLAIN, "%s %s: %s",
		                   side == BEFORE ? "Before:" : "After: ", difference->inputs[side].name,
		                   samples);
	}
	AUTO_FREE char *total = difference_describe_total(difference);
	terminal_paragraph(terminal, STYLE_TITLE, "%s %s", total, describe_verdict(difference));
	vector_each (other, &difference->others) {
		AUTO_FREE char *of_other = describe_total(difference, other);
		terminal_paragraph(terminal, has_any_change(other) ? STYLE_TITLE : STYLE_PLAIN, "%s",
		                   of_other);
	}
	const uint64_t *left_out = difference->runnable_time;
	if (left_out[BEFORE] || left_out[AFTER])
		terminal_paragraph(
			terminal, STYLE_FAINT,
			"Waits for a processor or with no stack follow the machine's load, and are left out: %s \u2192 %s. `--wait runnable` compares the former.",
			format_amount(left_out[BEFORE], UNIT_NANOSECONDS).text,
			format_amount(left_out[AFTER], UNIT_NANOSECONDS).text);
}

void difference_write_text(const struct difference *difference, struct output *output)
{
	struct terminal terminal = terminal_over(output->stream);
	const struct comparison *main = difference->comparison;
	print_totals(difference, &terminal);
	if (has_any_change(main) || !has_change_in_other_event(difference))
		print_tables(difference, &terminal, main);
	vector_each (other, &difference->others) {
		if (!has_any_change(other))
			continue;
		AUTO_FREE char *total = describe_total(difference, other),
			       *heading = xformat("%s %s", total, describe_figures(other));
		terminal_heading(&terminal, heading);
		print_tables(difference, &terminal, other);
	}
}
