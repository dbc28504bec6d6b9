/* What the parts of HotSpot's stepper share.
 *
 * A frame that made an ordinary call has a known shape. Any other (interrupted, or calling out of a stub) is
 * stepped by proposing callers, best method first, until one passes the checks here. */
#pragma once

#include "convert/runtime/jvm/architecture.h"
#include "convert/unwind/stepper.h"

bool hotspot_is_interpreter(const struct code *code);
/* Whether a return address is the one that stands in for the frames a virtual thread has left in the heap. */
bool hotspot_is_return_barrier(struct process *process, uint64_t address);
/* The method in the interpreted frame at `fp`, or NULL. */
const struct method *hotspot_method_in_frame(const struct step *step, const struct code *interpreter,
                                             uint64_t fp);

/* The codelet at an address in the interpreter, if it is one that methods are entered through; else NULL. */
const struct range *hotspot_method_entry_at(const struct code *interpreter, uint64_t address);

/* Stands for the frames that a virtual thread has left in the heap. */
extern const struct gap hotspot_older_frames;

/* Whether generated code could return to this address. */
bool hotspot_can_return_to(const struct step *step, uint64_t address);
/* Takes `caller` as the step's result if it, and the frame beyond it, look right. */
bool hotspot_propose(struct step *step, const struct registers *caller);
/* Proposes the caller that a way out implies. Code that has `extended` the stack for the interpreter keeps
 * the caller's own stack pointer in a register. */
bool hotspot_propose_way_out(struct step *step, const struct way_out *way, bool extended);

/* Code that passes an exception on jumps to the caller's handler, with the return address in a register. */
bool hotspot_propose_thrower(struct step *step, const struct way_out *way);

enum step_result hotspot_step_interpreter(struct step *step);
