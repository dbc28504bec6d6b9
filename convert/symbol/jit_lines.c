#include "convert/symbol/jit_lines.h"

#include "common/base/text.h"
#include "convert/symbol/names.h"
#include "common/base/sort.h"

static void list_function_starts(struct function_starts *starts, const struct code_source *source,
                                 struct intern_table *strings)
{
	if (int_map_get(&starts->listed_sources, (uintptr_t)source))
		return;
	int_map_set(&starts->listed_sources, (uintptr_t)source, true);
	struct record_scan scan = record_scan_start(&source->dump.framed);
	struct jitdump_load load;
	for (struct record record; record_scan_next(&scan, &record);) {
		if (record.kind != JITDUMP_LOAD || !jitdump_parse_load(&record, &load))
			continue;
		AUTO_FREE char *name = xmemdup(load.name, load.name_length);
		struct frame function = parse_code_name(name, RUNTIME_JIT, strings);
		if (function.file)
			vector_push(&starts->starts, (struct function_start){(uint64_t)function.file << 32 |
			                                                     function.start_line});
	}
	error_free(record_scan_finish(&scan)); /* indexing has reported it */
	vector_sort_by(&starts->starts, file_and_line);
}

/* The line on which the next function in the file starts. Lines from there on may be another function's. */
static uint32_t next_function_line(const struct function_starts *starts, const struct frame *function)
{
	size_t next = vector_count_up_to(&starts->starts, file_and_line,
	                                 (uint64_t)function->file << 32 | function->start_line);
	bool in_file =
	    next < starts->starts.count && starts->starts.items[next].file_and_line >> 32 == function->file;
	return in_file ? (uint32_t)starts->starts.items[next].file_and_line : UINT32_MAX;
}

/* V8 mixes inlined functions' rows in with the function's own. It labels them with the caller's file (Node
 * 22), the previous row's (26) or garbage (18, 20, 24), so a row is judged by its line. */
static void keep_own_v8_rows(struct jit_lines *lines, const struct frame *function, uint32_t next_function)
{
	vector_each (row, &lines->rows) {
		if (row->line < function->start_line || row->line >= next_function) {
			lines->approximate = true;
			row->line = 0;
		}
		row->file = function->file;
	}
}

static bool is_optimised_javascript(const struct frame *function, const struct intern_table *strings)
{
	const char *tier = intern_text(strings, function->tier);
	return function->file && (text_equal(tier, V8_TIER_TURBOFAN) || text_equal(tier, V8_TIER_MAGLEV));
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
	for (const struct jitdump_row *stored; (stored = jitdump_rows_next(&rows));) {
		struct jit_row row = {stored->address - dump->row_bias - code->address, .line = stored->line};
		if (function->runtime == RUNTIME_V8) {
			/* Even a garbled name has the right length, so a change of length shows another
			 * script. */
			first_name_length = lines->rows.count ? first_name_length : stored->file_length;
			row.line = stored->file_length == first_name_length ? row.line : 0;
			row.column = stored->discriminator;
		} else {
			row.file = intern_string(strings, stored->file);
			/* Our JVM agent marks the rows of inlined methods, which only the journal can name.
			 */
			row.line = function->runtime == RUNTIME_JVM && stored->discriminator ? 0 : row.line;
		}
		if (row.offset < code->size)
			vector_push(&lines->rows, row);
	}
	/* Rows at one offset keep their order, so that the last one counts. */
	vector_sort_by(&lines->rows, offset);
}

void jit_lines_read(struct jit_lines *lines, const struct code *code, const struct frame *function,
                    struct function_starts *starts, struct intern_table *strings)
{
	/* The rows of V8's unoptimised code hold bytecode offsets in place of addresses. */
	if (function->runtime == RUNTIME_V8 && !is_optimised_javascript(function, strings))
		return;
	read_rows(lines, code, function, strings);
	if (function->runtime == RUNTIME_V8 && lines->rows.count) {
		list_function_starts(starts, code->source, strings);
		keep_own_v8_rows(lines, function, next_function_line(starts, function));
	}
}

const struct jit_row *jit_lines_find(const struct jit_lines *lines, uint64_t offset)
{
	size_t count = vector_count_up_to(&lines->rows, offset, offset);
	return count ? &lines->rows.items[count - 1] : NULL;
}

void function_starts_free(struct function_starts *starts)
{
	int_map_free(&starts->listed_sources);
	vector_free(&starts->starts);
}
