#include "common/vm/code_tables.h"

void line_rows_add(struct buffer *rows, struct line_row row)
{
	size_t count = BUFFER_COUNT(*rows, struct line_row);
	const struct line_row *last = count ? &BUFFER_ITEMS(*rows, struct line_row)[count - 1] : NULL;
	if (!last || last->line != row.line || last->file != row.file || last->inlined != row.inlined)
		buffer_put(rows, &row, sizeof(row));
}

void line_rows_sort(struct line_row *rows, size_t count)
{
	for (size_t i = 1; i < count; i++) {
		struct line_row row = rows[i];
		size_t at = i;
		for (; at && rows[at - 1].offset > row.offset; at--)
			rows[at] = rows[at - 1];
		rows[at] = row;
	}
}

uint64_t scope_ranges_end(const struct buffer *ranges)
{
	size_t count = BUFFER_COUNT(*ranges, struct scope_range);
	return count ? BUFFER_ITEMS(*ranges, struct scope_range)[count - 1].end : 0;
}

void scope_ranges_add(struct buffer *ranges, uint64_t end, uint32_t scope, bool is_coarse)
{
	if (is_coarse && end - 1 > scope_ranges_end(ranges))
		buffer_put(ranges, &(struct scope_range){end - 1, scope, true}, sizeof(struct scope_range));
	buffer_put(ranges, &(struct scope_range){end, scope}, sizeof(struct scope_range));
}
