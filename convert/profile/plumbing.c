#include "convert/profile/plumbing.h"

#include "convert/symbol/presentation.h"

enum plumbing_role plumbing_role(const struct frame_table *table, const struct frame *frame)
{
	const char *name = frame_table_text(table, frame->name);
	enum runtime_id owner = runtime_of_module(frame_table_text(table, frame->module));
	text_list interpreter = presentation_of(owner)->plumbing.interpreter;
	if (interpreter)
		return !*name || text_list_matches(interpreter, name) ? ROLE_INTERPRETER_PLUMBING
		                                                      : ROLE_INTERPRETER_WORK;
	const struct plumbing_names *own = &presentation_of(frame->runtime)->plumbing;
	if (own->stubs || own->functions) {
		text_list wildcards = frame->kind == KIND_STUB ? own->stubs : own->functions;
		return text_list_matches(wildcards, name) ? ROLE_PLUMBING : ROLE_WORK;
	}
	for (enum runtime_id id = 0; frame->module && id < RUNTIME_COUNT; id++)
		if (text_list_matches(presentation_of(id)->plumbing.entries, name))
			return ROLE_PLUMBING;
	return ROLE_WORK;
}
