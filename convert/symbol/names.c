#include "convert/symbol/names.h"

struct frame parse_code_name(const char *name, enum runtime_id runtime, struct intern_table *strings)
{
	struct frame frame = {
		.runtime = runtime, .kind = *name ? KIND_COMPILED : KIND_UNKNOWN, .is_jit = true};
	for (enum runtime_id id = 0; *name && id < RUNTIME_COUNT; id++) {
		const struct runtime *candidate = runtime_table[id];
		if (candidate->parse_name && (id == runtime || candidate->has_distinct_names) &&
		    candidate->parse_name(name, strings, &frame))
			return frame;
	}
	frame.name = intern_string(strings, name);
	return frame;
}

void parse_native_symbol(const char *symbol, struct intern_table *strings, struct frame *frame)
{
	for (enum runtime_id id = 0; id < RUNTIME_COUNT; id++)
		if (runtime_table[id]->parse_native_symbol &&
		    runtime_table[id]->parse_native_symbol(symbol, strings, frame))
			return;
}
