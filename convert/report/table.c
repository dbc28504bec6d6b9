#include "convert/report/table.h"

#include <inttypes.h>
#include <string.h>

#include "convert/write/escape.h"

/* Optional columns go before any text is shortened below the fair width. Off a terminal, one long name must
 * not pad every row. */
enum { GAP = 2, FAIR_WIDTH = 20, LEAST_WIDTH = 4, MOST_WIDTH = 120, MOST_COLUMNS = 12, HOT_PERCENT = 10 };

struct cell {
	char *text;
	enum style style;
};

void table_add(struct table *table, enum style style, const char *format, ...)
{
	va_list arguments;
	va_start(arguments, format);
	AUTO_FREE char *text = xvformat(format, arguments);
	va_end(arguments);
	vector_push(&table->cells, (struct cell){escaped(text, TEXT_LINE), style});
}

void table_add_share(struct table *table, uint64_t weight, const struct sample_sum *all)
{
	double percent = weight_percent(weight, all);
	table_add(table, percent >= HOT_PERCENT ? STYLE_HOT : STYLE_PLAIN, "%.1f%%", percent);
}

void table_add_count(struct table *table, enum style style, uint64_t count)
{
	table_add(table, style, "%.0" PRIu64, count);
}

void table_add_amount(struct table *table, enum style style, uint64_t weight, const struct tally *tally)
{
	table_add(table, style, "%s", weight ? tally_amount(tally, weight).text : "");
}

/* The table's width if no text is wider than `limit`. */
static size_t total_width(const struct table *table, const size_t *widths, size_t limit)
{
	size_t total = 0;
	for (size_t i = 0; i < table->column_count; i++)
		if (widths[i])
			total += GAP + (table->columns[i].kind == COLUMN_NUMBER ? widths[i]
			                                                        : MIN(widths[i], limit));
	return total;
}

/* A column that is left out gets 0. */
static void choose_widths(const struct table *table, size_t available, size_t *widths)
{
	size_t limit = MOST_WIDTH;
	for (size_t i = 0; i < table->cells.count; i++)
		widths[i % table->column_count] =
			MAX(widths[i % table->column_count], text_width(table->cells.items[i].text));
	for (size_t i = 0; i < table->column_count; i++)
		widths[i] = widths[i] ? MAX(widths[i], text_width(table->columns[i].title)) : 0;
	for (size_t i = table->column_count; i-- > 0 && total_width(table, widths, FAIR_WIDTH) > available;)
		widths[i] = table->columns[i].is_optional ? 0 : widths[i];
	while (limit > LEAST_WIDTH && total_width(table, widths, limit) > available)
		limit--;
	for (size_t i = 0; i < table->column_count; i++)
		widths[i] = table->columns[i].kind == COLUMN_NUMBER ? widths[i] : MIN(widths[i], limit);
}

/* The end of a C++ name is often that of a template argument, which says nothing of the function. */
static char *without_template_arguments(const char *name)
{
	char *text = xstrdup(name), *end = text;
	int depth = 0;
	for (const char *at = name; *at; at++) {
		depth -= *at == '>';
		if (!depth)
			*end++ = *at;
		depth += *at == '<';
	}
	*end = '\0';
	if (!depth && strstr(name, "::") && !strstr(name, "operator") && !strchr(name, '#'))
		return text;
	free(text);
	return xstrdup(name);
}

static char *fit_cell(const char *text, size_t width, enum column_kind kind)
{
	AUTO_FREE char *shorter = kind == COLUMN_KEEPS_END && text_width(text) > width
	                                  ? without_template_arguments(text)
	                                  : NULL;
	return text_fitted(shorter ?: text, width, kind == COLUMN_KEEPS_END);
}

static void print_row(const struct table *table, const struct terminal *terminal, const size_t *widths,
                      const struct cell *cells)
{
	size_t blanks = 0;
	for (size_t i = 0; i < table->column_count; i++) {
		if (!widths[i])
			continue;
		enum column_kind kind = table->columns[i].kind;
		AUTO_FREE char *text = fit_cell(cells[i].text, widths[i], kind);
		size_t spare = widths[i] - text_width(text);
		blanks += GAP + (kind == COLUMN_NUMBER ? spare : 0);
		if (*text) {
			fprintf(terminal->out, "%*s", (int)blanks, "");
			terminal_put(terminal, cells[i].style, text);
			blanks = 0;
		}
		blanks += kind == COLUMN_NUMBER ? 0 : spare;
	}
	fputc('\n', terminal->out);
}

const char *table_mark(struct table *table, bool is_inferred)
{
	table->has_marks |= is_inferred;
	return is_inferred ? " ~" : "";
}

void table_print(struct table *table, const struct terminal *terminal, const char *heading)
{
	size_t widths[MOST_COLUMNS] = {0};
	struct cell titles[MOST_COLUMNS];
	if (!table->cells.count)
		return;
	if (heading)
		terminal_heading(terminal, heading);
	choose_widths(table, terminal->width, widths);
	for (size_t i = 0; i < table->column_count; i++)
		titles[i] = (struct cell){(char *)table->columns[i].title, STYLE_FAINT};
	print_row(table, terminal, widths, titles);
	for (size_t i = 0; i < table->cells.count; i += table->column_count)
		print_row(table, terminal, widths, table->cells.items + i);
	if (table->has_marks)
		terminal_paragraph(terminal, STYLE_FAINT, "  ~ The name or line is mostly inferred.");
	table->has_marks = false;
	vector_each (cell, &table->cells)
		free(cell->text);
	vector_free(&table->cells);
}
