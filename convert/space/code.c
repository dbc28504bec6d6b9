#include "convert/space/code.h"

const struct method *code_source_running_method(const struct code_source *source, struct method_query query)
{
	return source->ops->running_method ? source->ops->running_method(source, &query) : NULL;
}

const struct method *code_method(const struct code *code, uint64_t id)
{
	return code->source->ops->method ? code->source->ops->method(code, id) : NULL;
}

void code_introduce(struct code *code, uint64_t closure)
{
	if (code->source->ops->introduce)
		code->source->ops->introduce(code, closure);
}

bool code_is_permanent(const struct code *code)
{
	const struct runtime *own = runtime_table[code->source->runtime];
	if (own->is_permanent)
		return own->is_permanent(code);
	for (enum runtime_id id = 0; id < RUNTIME_COUNT; id++) {
		const struct runtime *runtime = runtime_table[id];
		if (runtime->has_distinct_names && runtime->is_permanent && runtime->is_permanent(code))
			return true;
	}
	return false;
}

void code_free(struct code *code)
{
	if (!code)
		return;
	code_facts_free(code->facts);
	free(code->entry);
	free(code->bytes);
	free(code->name);
	free(code);
}

bool code_read_record(const struct code *code, uint64_t offset, struct buffer *storage, struct record *record)
{
	return offset && framed_file_read(&code->source->dump->framed, offset, storage, record);
}
