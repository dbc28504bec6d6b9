/* What the generic layers know about CPython. */
#include "convert/runtime/python/hooks.h"
#include "convert/symbol/frame.h"
#include "convert/symbol/presentation.h"

static bool owns_module(const char *name)
{
	return text_list_matches(TEXT_LIST(PYTHON_PROGRAMS, PYTHON_LIBRARY), name);
}

static struct frame name_frame(const struct physical_frame *physical, struct intern_table *strings)
{
	const struct method *method = physical->method;
	if (!method)
		return (struct frame){.runtime = RUNTIME_PYTHON};
	return (struct frame){
		.name = intern_string(strings, method->name),
		.file = intern_string(strings, method->file),
		.line = physical->position,
		.start_line = method->start_line,
		.runtime = RUNTIME_PYTHON,
		.kind = KIND_INTERPRETED,
	};
}

static const struct gap collection = {"[garbage collection]", RUNTIME_PYTHON};

static const struct side_stack_kind side_stack = {
	.name_frame = name_frame,
	.collection = &collection,
	.joins_by_address = true,
	.open_reader = python_threads_open,
};

const struct runtime python_runtime = {
	.name = "python",
	.presentation = &python_presentation,
	.wait_rules = &python_wait_rules,
	.journal_id = JOURNAL_RUNTIME_PYTHON,
	.owns_module = owns_module,
	.generates_no_code = true,
	.side_stack = &side_stack,
};
