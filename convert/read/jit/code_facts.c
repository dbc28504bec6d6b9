#include "convert/read/jit/code_facts.h"

const struct code_facts unknown_code_facts = {
	.frame_size = -1, .frame_complete = -1, .original_pc_slot = -1, .stubs_offset = -1};

void code_facts_set_tables(struct code_facts *facts, const struct buffer *scopes, const struct buffer *ranges)
{
	if (scopes->failed || ranges->failed)
		alloc_fail();
	for (size_t i = 0; i < BUFFER_COUNT(*scopes, struct inline_scope); i++)
		vector_push(&facts->scopes, BUFFER_ITEMS(*scopes, struct inline_scope)[i]);
	for (size_t i = 0; i < BUFFER_COUNT(*ranges, struct scope_range); i++)
		vector_push(&facts->ends, BUFFER_ITEMS(*ranges, struct scope_range)[i]);
}

struct method *method_from_parts(uint64_t id, struct buffer *name, struct buffer *signature,
                                 struct buffer *file, const struct buffer *rows)
{
	struct method method = {id, .name = xstrdup(buffer_string(name)),
	                        .signature = xstrdup(signature ? buffer_string(signature) : ""),
	                        .file = xstrdup(buffer_string(file))};
	for (size_t i = 0; rows && i < BUFFER_COUNT(*rows, struct line_row); i++) {
		const struct line_row *row = &BUFFER_ITEMS(*rows, struct line_row)[i];
		vector_push(&method.rows,
		            (struct method_row){row->offset, row->line, row->column, row->origin});
	}
	return xmemdup(&method, sizeof(method));
}

void method_free(struct method *method)
{
	if (!method)
		return;
	free(method->name);
	free(method->signature);
	free(method->file);
	free(method->texts);
	vector_free(&method->rows);
	free(method);
}

void code_facts_free(struct code_facts *facts)
{
	if (!facts)
		return;
	free(facts->tier);
	vector_free(&facts->scopes);
	vector_free(&facts->ends);
	free(facts);
}

bool method_has_bytecode(const struct method *method, uint64_t address)
{
	return !address || address - method->bytecode_start < MAX(method->bytecode_size, 1);
}

struct method_row method_row_at(const struct method *method, int64_t position)
{
	size_t count = vector_count_up_to(&method->rows, position, position);
	return method->rows.count ? method->rows.items[count ? count - 1 : 0] : (struct method_row){0};
}

const struct scope_range *code_facts_end_at(const struct code_facts *facts, uint64_t offset)
{
	size_t count = vector_count_up_to(&facts->ends, end, offset);
	return count && facts->ends.items[count - 1].end == offset ? &facts->ends.items[count - 1] : NULL;
}
