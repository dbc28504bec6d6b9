/* A table that fits a terminal: it leaves out empty columns, then optional ones, and shortens the widest
 * text. */
#pragma once

#include "convert/analysis/tally.h"
#include "convert/report/terminal.h"

enum column_kind { COLUMN_NUMBER, COLUMN_KEEPS_START, COLUMN_KEEPS_END };

struct column {
	const char *title;
	enum column_kind kind;
	bool is_optional;
};

struct table {
	const struct column *columns;
	size_t column_count;
	VECTOR(struct cell) cells; /* row by row */
	bool has_marks;
};

#define TABLE_OF(columns) ((struct table){columns, ARRAY_SIZE(columns)})

PRINTF_LIKE(3) void table_add(struct table *table, enum style style, const char *format, ...);
/* A cell such as "12.5%". */
void table_add_share(struct table *table, uint64_t weight, const struct sample_sum *all);
/* A weight as tally_amount has it, or an empty cell for none. */
void table_add_amount(struct table *table, enum style style, uint64_t weight, const struct tally *tally);
/* A count, or an empty cell for 0. */
void table_add_count(struct table *table, enum style style, uint64_t count);
/* What to put after a name or line that is mostly inferred: a mark, which the table then explains. */
const char *table_mark(struct table *table, bool is_inferred);
/* Prints the heading, if there is one, and the rows, if there are any. Then empties the table. */
void table_print(struct table *table, const struct terminal *terminal, const char *heading);
