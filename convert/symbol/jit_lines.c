#include "convert/symbol/jit_lines.h"

#include "common/base/sort.h"
#include "common/base/text.h"
#include "convert/symbol/names.h"

static bool is_optimised_javascript(const struct frame *function, const struct intern_table *strings)
{
	const char *tier = intern_text(strings, function->tier);
	return function->file &&
	       (text_equal(tier, v8_tier_name(V8_TURBOFAN)) || text_equal(tier, v8_tier_name(V8_MAGLEV)));
}

static bool is_written_by_v8(const struct code *code)
{
	return jitdump_is_written_by_v8(&code->source->dump);
}

static void read_rows(struct jit_lines *lines, const struct code *code, const struct frame *function,
                      struct intern_table *strings)
{
	CLEANUP(buffer_free) struct buffer storage = {0};
	const struct jitdump *dump = &code->source->dump;
	struct record record;
	struct jitdump_rows rows;
	if (!code->entry || !code_read_record(code, code->entry->lines_offset, &storage, &record) ||
	    !jitdump_parse_rows(&record, &rows))
		return;
	jitdump_rows_expect(&rows, dump, code->size);
	size_t first_name_length = SIZE_MAX;
	const char *last_name = NULL;
	uint32_t last_file = 0;
	for (const struct jitdump_row *stored; (stored = jitdump_rows_next(&rows));) {
		struct jit_row row = {stored->address - dump->row_bias - code->address, .line = stored->line};
		if (is_written_by_v8(code) && function->runtime == RUNTIME_V8) {
			/* Even a garbled name has the right length, so a change of length shows another
			 * script. */
			first_name_length = lines->rows.count ? first_name_length : stored->file_length;
			row.line = stored->file_length == first_name_length ? row.line : 0;
			row.column = stored->discriminator;
		} else {
			/* A row that repeats the name before it takes two bytes, however long that is. */
			row.file = last_file =
				stored->file == last_name ? last_file : intern_string(strings, stored->file);
			last_name = stored->file;
			/* Our agents mark the rows of inlined functions, which only the journal can name. */
			row.line = function->runtime != RUNTIME_JIT && stored->discriminator ? 0 : row.line;
		}
		if (row.offset < code->size)
			vector_push(&lines->rows, row);
	}
	/* Rows at one offset keep their order, so that the last one counts. */
	vector_sort_by(&lines->rows, offset);
}

void jit_lines_read(struct jit_lines *lines, const struct code *code, const struct frame *function,
                    struct v8_functions *functions, struct intern_table *strings)
{
	/* The rows of V8's unoptimised code hold bytecode offsets in place of addresses. */
	if (is_written_by_v8(code) && function->runtime == RUNTIME_V8 &&
	    !is_optimised_javascript(function, strings))
		return;
	read_rows(lines, code, function, strings);
	/* Where the agent could not read V8's heap, the rows of optimised code are as mixed as V8's own. */
	bool are_mixed = is_written_by_v8(code) || (code->facts && !code->facts->method_id);
	if (are_mixed && lines->rows.count && is_optimised_javascript(function, strings))
		v8_keep_own_rows(functions, code, function, lines, strings);
}

const struct jit_row *jit_lines_find(const struct jit_lines *lines, uint64_t offset)
{
	size_t count = vector_count_up_to(&lines->rows, offset, offset);
	return count ? &lines->rows.items[count - 1] : NULL;
}
