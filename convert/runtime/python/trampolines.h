/* Under `-X perf`, CPython gives each function a copy of one trampoline, and names that in a perf map.
 * convert/space/runtime.h gives the contracts of these functions. */
#pragma once

#include "convert/symbol/names.h"
#include "convert/unwind/stepper.h"

bool python_parse_name(const char *name, struct intern_table *strings, struct frame *frame);
bool python_step_trampoline(struct step *step);
