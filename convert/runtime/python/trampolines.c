#include "convert/runtime/python/trampolines.h"

#include "common/base/text.h"

static const char prefix[] = "py::";

/* "py::Cart.total:/srv/shop/cart.py" */
bool python_parse_name(const char *name, struct intern_table *strings, struct frame *frame)
{
	const char *function = text_after(name, prefix), *colon = function ? strchr(function, ':') : NULL;
	if (!colon)
		return false;
	frame->name = intern_span(strings, function, colon);
	frame->file = intern_string(strings, colon + 1);
	frame->kind = KIND_INTERPRETED;
	return true;
}

/* A trampoline takes a word of stack, makes one call and returns. That word is padding, or in later versions
 * the saved frame pointer. */
bool python_step_trampoline(struct step *step)
{
	const struct code *code = step->frame->place.code;
	if (!step->frame->is_caller || !text_after(code->name, prefix))
		return false;
	uint64_t sp = registers_get(step->registers, REGISTER_SP),
		 fp = registers_get(step->registers, REGISTER_FP);
	if (!caller_of_standard_frame(step->stack, sp + 2 * WORD_SIZE, &step->caller))
		return false;
	if (fp != sp)
		registers_set(&step->caller, REGISTER_FP, fp);
	return could_be_return_address(step, registers_get(&step->caller, REGISTER_PC));
}
