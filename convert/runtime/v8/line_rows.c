#include "convert/runtime/v8/line_rows.h"

#include "common/base/sort.h"
#include "common/base/text.h"
#include "common/vm/v8/v8_names.h"
#include "convert/symbol/names.h"

struct v8_function_start {
	uint64_t file_and_line;
	uint32_t column, code_size;
	uint64_t sparkplug_lines; /* the offset of a table with the function's own positions, or 0 */
	const struct jitdump *dump;
};

/* Where the functions of V8's dumps start. A zeroed table is empty. */
struct v8_functions {
	struct int_map listed_sources; /* for each, how many of its entries have been looked at */
	VECTOR(struct v8_function_start) starts;
};

static uint64_t pair(uint32_t upper, uint32_t lower)
{
	return (uint64_t)upper << 32 | lower;
}

static void list_functions(struct v8_functions *functions, const struct code_source *source,
                           struct intern_table *strings)
{
	CLEANUP(buffer_free) struct buffer storage = {0};
	size_t listed = int_map_get(&functions->listed_sources, (uintptr_t)source);
	if (listed >= source->entry_count)
		return;
	int_map_set(&functions->listed_sources, (uintptr_t)source, source->entry_count);
	for (size_t i = listed; i < source->entry_count; i++) {
		const struct jitdump_entry *entry = &source->dump->entries.items[i];
		struct record record;
		struct jitdump_load load;
		if (entry->is_move ||
		    !framed_file_read(&source->dump->framed, entry->offset, &storage, &record) ||
		    !jitdump_parse_load(&record, &load))
			continue;
		AUTO_FREE char *name = xmemdup(load.name, load.name_length);
		struct frame function = parse_code_name(name, RUNTIME_JIT, strings);
		bool has_positions = entry->lines_offset && text_equal(intern_text(strings, function.tier),
		                                                       v8_tier_name(V8_SPARKPLUG));
		if (function.file)
			vector_push(&functions->starts,
			            (struct v8_function_start){pair(function.file, function.start_line),
			                                       function.start_column, entry->size,
			                                       has_positions ? entry->lines_offset : 0,
			                                       source->dump});
	}
	vector_sort_by(&functions->starts, file_and_line);
}

/* The addresses in Sparkplug's table are wrong, but its positions are exactly those of the function. */
static void read_own_positions(const struct v8_function_start *start, struct int_map *positions)
{
	CLEANUP(buffer_free) struct buffer storage = {0};
	struct record record;
	struct jitdump_rows rows;
	if (!framed_file_read(&start->dump->framed, start->sparkplug_lines, &storage, &record) ||
	    !jitdump_parse_rows(&record, &rows))
		return;
	jitdump_rows_expect(&rows, start->dump, start->code_size);
	for (const struct jitdump_row *row; (row = jitdump_rows_next(&rows));)
		int_map_set(positions, pair(row->line, row->discriminator), true);
}

/* Clears the line of each row that is not the function's own. `function` is what the code's name says. */
static void keep_own_rows(struct v8_functions *functions, const struct code *code,
                          const struct frame *function, struct jit_lines *lines, struct intern_table *strings)
{
	CLEANUP(int_map_free) struct int_map own = {0};
	uint64_t key = pair(function->file, function->start_line);
	list_functions(functions, code->source, strings);
	const struct v8_function_start *starts = functions->starts.items;
	size_t next = vector_count_up_to(&functions->starts, file_and_line, key);
	for (size_t i = next; !own.count && jitdump_is_written_by_v8(code->source->dump) && i-- > 0 &&
	                      starts[i].file_and_line == key;)
		if (starts[i].sparkplug_lines && starts[i].column == function->start_column &&
		    starts[i].dump == code->source->dump)
			read_own_positions(&starts[i], &own);
	/* Failing those, the function ends no later than the next one starts, and the rows left are only
	 * likely. */
	uint32_t end = next < functions->starts.count && starts[next].file_and_line >> 32 == function->file
	                       ? (uint32_t)starts[next].file_and_line
	                       : UINT32_MAX;
	lines->approximate = !own.count;
	vector_each (row, &lines->rows) {
		bool is_own = own.count ? int_map_get(&own, pair(row->line, row->column)) != 0
		                        : row->line >= function->start_line && row->line < end;
		row->line = is_own ? row->line : 0;
		row->file = function->file;
	}
}

static bool is_optimised_javascript(const struct frame *function, const struct intern_table *strings)
{
	const char *tier = intern_text(strings, function->tier);
	return function->file &&
	       (text_equal(tier, v8_tier_name(V8_TURBOFAN)) || text_equal(tier, v8_tier_name(V8_MAGLEV)));
}

struct row_decoder {
	const struct jit_lines *lines;
	size_t first_name_length;
};

/* Even a garbled file name has the right length, so a change of length shows another script. */
static void decode_row(void *context, const struct jitdump_row *stored, struct jit_row *row)
{
	struct row_decoder *decoder = context;
	if (!decoder->lines->rows.count)
		decoder->first_name_length = stored->file_length;
	if (stored->file_length != decoder->first_name_length)
		row->line = 0;
	row->column = stored->discriminator;
}

void v8_read_lines(void **cache, struct jit_lines *lines, const struct code *code,
                   const struct frame *function, struct intern_table *strings)
{
	/* Only a jitdump has line tables. */
	if (!code->source->dump)
		return;
	bool is_written_by_v8 = jitdump_is_written_by_v8(code->source->dump);
	bool is_optimised = is_optimised_javascript(function, strings);
	/* V8's own rows for unoptimised code hold bytecode offsets in place of addresses, and are skipped. */
	if (!is_written_by_v8)
		jit_lines_read(lines, code, function, strings);
	else if (is_optimised)
		jit_lines_decode(lines, code, decode_row, &(struct row_decoder){lines});
	/* Where the agent could not read V8's heap, the rows of optimised code are as mixed as V8's own. */
	bool are_mixed = is_written_by_v8 || (code->facts && !code->facts->method_id);
	if (are_mixed && is_optimised && lines->rows.count) {
		*cache = *cache ?: xcalloc(1, sizeof(struct v8_functions));
		keep_own_rows(*cache, code, function, lines, strings);
	}
}

void v8_free_line_cache(void *cache)
{
	struct v8_functions *functions = cache;
	int_map_free(&functions->listed_sources);
	vector_free(&functions->starts);
	free(functions);
}
