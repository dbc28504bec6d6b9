/* Finds out which bytecode a handler is running. The interpreter's frame has a slot for the offset, but a
 * handler writes it only before some calls, so it may be that of an earlier bytecode. The present one is then
 * in a register or, while the handler allocates or calls C, in a slot of the handler's own frame. The
 * handler's code tells which. */
#pragma once

#include "convert/unwind/stepper.h"

/* After a step out of a handler: gives the caller the offset register, unless the interpreter's slot is
 * right. If the offset cannot be found, the caller is marked as approximate. */
void v8_pass_on_bytecode_offset(struct step *step);
