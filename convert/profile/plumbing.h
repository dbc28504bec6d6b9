/* Plumbing is the frames that only run bytecode or carry a call from one function to the next: interpreter
 * loops, entry stubs, adapters. They tell a reader nothing, and their time belongs to the frame that they
 * serve. */
#pragma once

#include "convert/symbol/frame.h"

enum plumbing_role {
	ROLE_WORK,
	ROLE_PLUMBING,
	/* The last two are for the native functions of a runtime that has a side stack. This one is plumbing
	 * only if the sample has side-stack frames; without them, such functions are all that there is to
	 * show. */
	ROLE_INTERPRETER_PLUMBING,
	/* Any other function of that runtime. It is plumbing when it lies between two side-stack frames. */
	ROLE_INTERPRETER_WORK,
};

enum plumbing_role plumbing_role(const struct frame_table *table, const struct frame *frame);
