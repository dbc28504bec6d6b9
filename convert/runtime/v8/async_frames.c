/* V8's side stack: the async functions that await the running one. */
#include "common/base/text.h"
#include "convert/runtime/v8/hooks.h"
#include "convert/unwind/side_stack.h"

/* The first two are the closures that an await hands to its promise. A `then` has only the job. */
bool v8_resumes_async_call(const struct code *code)
{
	const char *name = text_after(code->name, "Builtin:");
	return name && ((text_after(name, "Async") && text_ends_with(name, "Closure")) ||
	                text_ends_with(name, "ReactionJob") || text_equal(name, "RunMicrotasks"));
}

/* Its position is in the bytecode. */
static struct frame name_frame(const struct physical_frame *physical, struct intern_table *strings)
{
	const struct method *method = physical->method;
	struct frame frame = {.runtime = RUNTIME_V8, .is_jit = true, .is_async = true};
	if (!method)
		return frame;
	struct method_row row = method_row_at(method, physical->position);
	frame.name = intern_string(strings, method->name);
	v8_adjust_method_frame(method, strings, &frame);
	frame.tier = 0; /* it is not running */
	frame.kind = KIND_INTERPRETED;
	frame.line = row.line;
	frame.column = row.column;
	frame.start_line = method->start_line;
	frame.start_column = method->start_column;
	frame.script = method->script;
	return frame;
}

const struct side_stack_kind v8_async_callers = {name_frame};
