/* Names the frames of Ruby's own stack. */
#include "convert/runtime/ruby/hooks.h"

struct frame ruby_name_frame(const struct physical_frame *physical, struct intern_table *strings)
{
	const struct method *method = physical->method;
	if (!method)
		return (struct frame){.runtime = RUNTIME_RUBY};
	bool is_c_function = physical->side_flags & JOURNAL_FRAME_IS_C_FUNCTION;
	bool is_compiled = physical->side_flags & JOURNAL_FRAME_IS_COMPILED;
	struct frame frame = {
		.name = ruby_intern_stable_name(strings, method->name),
		.file = intern_string(strings, method->file),
		.type = intern_string(strings, method->type),
		.line = physical->position,
		.start_line = method->start_line,
		.runtime = RUNTIME_RUBY,
		.kind = is_c_function || is_compiled ? KIND_COMPILED : KIND_INTERPRETED,
		.tier = intern_string(strings, is_c_function ? "c"
	                                       : is_compiled ? "jit"
	                                                     : NULL),
	};
	/* Generated code has entered the method, and not saved a pc yet. */
	if (!frame.line && frame.start_line) {
		frame.line = frame.start_line;
		frame.approximate = true;
	}
	return frame;
}
