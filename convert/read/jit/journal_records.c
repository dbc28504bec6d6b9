/* Decodes the journal's records of methods and of code. */
#include "convert/read/jit/journal.h"

/* Only the methods of a class with an SMAP have these fields. */
static void parse_origins(struct cursor *body, struct method *method)
{
	uint64_t size = cursor_left(body) ? cursor_uleb(body) : 0;
	const uint8_t *texts = size ? cursor_take(body, size) : NULL;
	if (!texts)
		return;
	method->texts = xmemdup(texts, size);
	method->texts[size - 1] = '\0';
	vector_each (row, &method->rows) {
		struct row_origin *origin = &row->origin;
		origin->file = cursor_uleb(body);
		origin->function = cursor_uleb(body);
		origin->call_file = cursor_uleb(body);
		origin->call_line = cursor_uleb(body);
		if (origin->file >= size || origin->function >= size || origin->call_file >= size)
			cursor_fail(body);
	}
}

struct method *journal_parse_method(const struct record *record)
{
	struct cursor body = record->body;
	struct method *method = xcalloc(1, sizeof(*method));
	method->id = cursor_u64(&body);
	method->handle = cursor_u64(&body);
	method->bytecode_start = cursor_u64(&body);
	method->bytecode_size = cursor_uleb(&body);
	method->name = xstrdup(cursor_string(&body));
	method->signature = xstrdup(cursor_string(&body));
	method->file = xstrdup(cursor_string(&body));
	method->start_line = cursor_uleb(&body);
	method->start_column = cursor_uleb(&body);
	for (uint64_t left = cursor_uleb(&body); left && !body.failed; left--) {
		struct method_row row = {0};
		row.position = cursor_uleb(&body);
		row.line = cursor_uleb(&body);
		row.column = cursor_uleb(&body);
		vector_push(&method->rows, row);
	}
	parse_origins(&body, method);
	method->class_origin = cursor_left(&body) ? cursor_uleb(&body) : 0;
	if (!body.failed)
		return method;
	method_free(method);
	return NULL;
}

static bool is_too_deep(const struct code_facts *facts)
{
	if (facts->scopes.count <= JOURNAL_DEEPEST_INLINING)
		return false;
	AUTO_FREE uint16_t *depths = xcalloc(facts->scopes.count + 1, sizeof(*depths));
	for (size_t i = 0; i < facts->scopes.count; i++)
		if ((depths[i + 1] = depths[facts->scopes.items[i].caller] + 1) > JOURNAL_DEEPEST_INLINING)
			return true;
	return false;
}

static void parse_inline_tree(struct cursor *body, struct code_facts *facts)
{
	for (uint64_t left = cursor_uleb(body); left && !body->failed; left--) {
		struct inline_scope scope;
		scope.caller = cursor_uleb(body);
		scope.method_id = facts->method_id + cursor_sleb(body);
		scope.position = (int32_t)cursor_sleb(body);
		scope.line = cursor_uleb(body);
		scope.column = cursor_uleb(body);
		/* Callers come first, which rules out cycles. */
		if (scope.caller > facts->scopes.count)
			cursor_fail(body);
		vector_push(&facts->scopes, scope);
	}
	struct scope_range range = {0};
	for (uint64_t left = cursor_uleb(body); left && !body->failed; left--) {
		range.end += (uint32_t)cursor_uleb(body);
		uint64_t scope_and_flag = cursor_uleb(body);
		range.scope = scope_and_flag >> 1;
		range.approximate = scope_and_flag & 1;
		if (!range.scope || range.scope > facts->scopes.count)
			cursor_fail(body);
		vector_push(&facts->ends, range);
	}
}

struct code_facts *journal_parse_code(const struct record *record)
{
	struct cursor body = record->body;
	struct code_facts *facts = xcalloc(1, sizeof(*facts));
	facts->index = cursor_u64(&body);
	facts->role = cursor_uleb(&body);
	facts->tier = xstrdup(cursor_string(&body));
	facts->method_id = cursor_uleb(&body);
	facts->frame_size = cursor_sleb(&body);
	facts->frame_complete = cursor_sleb(&body);
	facts->original_pc_slot = cursor_sleb(&body);
	facts->stubs_offset = cursor_sleb(&body);
	parse_inline_tree(&body, facts);
	if (!body.failed && !is_too_deep(facts))
		return facts;
	code_facts_free(facts);
	return NULL;
}
