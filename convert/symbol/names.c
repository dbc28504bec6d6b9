#include "convert/symbol/names.h"

#include "common/base/text.h"

/* "py::Cart.total:/srv/shop/cart.py" */
static bool python_parse_name(const char *name, struct intern_table *strings, struct frame *frame)
{
	const char *function = text_after(name, "py::"), *colon = function ? strchr(function, ':') : NULL;
	if (!colon)
		return false;
	frame->name = intern_span(strings, function, colon);
	frame->file = intern_string(strings, colon + 1);
	frame->kind = KIND_INTERPRETED;
	return true;
}

static const struct grammar {
	enum runtime_id only_in; /* RUNTIME_JIT: the names are distinct enough to be tried anywhere */
	bool (*parse)(const char *name, struct intern_table *strings, struct frame *frame);
} grammars[] = {
	{RUNTIME_JVM, jvm_parse_name},
	{RUNTIME_JIT, v8_parse_name},
	{RUNTIME_JIT, python_parse_name},
};

struct frame parse_code_name(const char *name, enum runtime_id runtime, struct intern_table *strings)
{
	struct frame frame = {
		.runtime = runtime, .kind = *name ? KIND_COMPILED : KIND_UNKNOWN, .is_jit = true};
	for (size_t i = 0; *name && i < ARRAY_SIZE(grammars); i++)
		if ((grammars[i].only_in == RUNTIME_JIT || grammars[i].only_in == runtime) &&
		    grammars[i].parse(name, strings, &frame))
			return frame;
	frame.name = intern_string(strings, name);
	return frame;
}
