/* A bytecode handler writes its offset into the interpreter's frame before it calls the runtime, but not
 * before it allocates or calls C. That frame then has the offset of some earlier bytecode, and the present
 * one is in a slot of the handler's own frame. The handler's code tells which. */
#pragma once

#include "convert/unwind/stepper.h"

/* After a step out of such a handler's frame: gives the caller the offset register, or marks it as
 * approximate if the slot cannot be found. */
void v8_pass_on_spilled_offset(struct step *step);
