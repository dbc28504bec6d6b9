/* The signal that ends a VM is seldom the fault itself, which a handler has seen first. */
#pragma once

#include "convert/backtrace/backtrace.h"

/* For the crashed thread, once it is walked: sets `handled_fault`, or gives `signal` its address. */
void find_fault(struct signal_frame_layout layout, const struct memory *stack, struct backtrace *backtrace);
