/* A bytecode handler writes its offset into the interpreter's frame before it calls the runtime, but not
 * before it allocates or calls C. That frame then has the offset of some earlier bytecode, and the present
 * one is in a slot of the handler's own frame. The handler's code tells which. */
#pragma once

#include "convert/unwind/stepper.h"

/* The value of the offset register, for a handler's frame that is a caller. False if the interpreter's frame
 * is up to date, or if the slot cannot be found. */
bool v8_read_spilled_offset(const struct step *step, uint64_t *offset);
