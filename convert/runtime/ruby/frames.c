#include "convert/runtime/ruby/frames.h"

#include "convert/symbol/names.h"

struct frame ruby_frame(const struct physical_frame *physical, struct intern_table *strings)
{
	const struct method *method = physical->method;
	if (!method)
		return (struct frame){.runtime = RUNTIME_RUBY};
	struct frame frame = {
		.name = ruby_intern_stable_name(strings, method->name),
		.file = intern_string(strings, method->file),
		.type = intern_string(strings, method->type),
		.line = physical->position,
		.start_line = method->start_line,
		.runtime = RUNTIME_RUBY,
		.kind = physical->ruby.is_c_function || physical->ruby.is_compiled ? KIND_COMPILED
	                                                                           : KIND_INTERPRETED,
		.tier = intern_string(strings, physical->ruby.is_c_function ? "c"
	                                       : physical->ruby.is_compiled ? "jit"
	                                                                    : NULL),
	};
	/* Generated code has entered the method, and not saved a pc yet. */
	if (!frame.line && frame.start_line) {
		frame.line = frame.start_line;
		frame.approximate = true;
	}
	return frame;
}
