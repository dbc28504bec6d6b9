#include "convert/symbol/jit_lines.h"

#include "common/base/sort.h"

void jit_lines_decode(struct jit_lines *lines, const struct code *code, jit_row_decoder *decode,
                      void *context)
{
	CLEANUP(buffer_free) struct buffer storage = {0};
	const struct jitdump *dump = code->source->dump;
	struct record record;
	struct jitdump_rows rows;
	if (!code->entry || !code_read_record(code, code->entry->lines_offset, &storage, &record) ||
	    !jitdump_parse_rows(&record, &rows))
		return;
	jitdump_rows_expect(&rows, dump, code->size);
	for (const struct jitdump_row *stored; (stored = jitdump_rows_next(&rows));) {
		struct jit_row row = {stored->address - dump->row_bias - code->address, .line = stored->line};
		decode(context, stored, &row);
		if (row.offset < code->size)
			vector_push(&lines->rows, row);
	}
	/* Rows at one offset keep their order, so that the last one counts. */
	vector_sort_by(&lines->rows, offset);
}

struct plain_decoder {
	const struct frame *function;
	struct intern_table *strings;
	const char *last_name;
	uint32_t last_file;
};

static void decode_plain_row(void *context, const struct jitdump_row *stored, struct jit_row *row)
{
	struct plain_decoder *decoder = context;
	/* A row that repeats the name before it takes two bytes, however long that is. */
	if (stored->file != decoder->last_name)
		decoder->last_file = intern_string(decoder->strings, stored->file);
	decoder->last_name = stored->file;
	row->file = decoder->last_file;
	/* Our agents mark the rows of inlined functions, which only the journal can name. */
	if (decoder->function->runtime != RUNTIME_JIT && stored->discriminator)
		row->line = 0;
}

void jit_lines_read(struct jit_lines *lines, const struct code *code, const struct frame *function,
                    struct intern_table *strings)
{
	jit_lines_decode(lines, code, decode_plain_row, &(struct plain_decoder){function, strings});
}

const struct jit_row *jit_lines_find(const struct jit_lines *lines, uint64_t offset)
{
	size_t count = vector_count_up_to(&lines->rows, offset, offset);
	return count ? &lines->rows.items[count - 1] : NULL;
}
