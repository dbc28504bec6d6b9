/* Plumbing is the frames that only run bytecode or carry a call from one function to the next: interpreter
 * loops, entry stubs, adapters. They tell a reader nothing, and their time belongs to the frame that they
 * serve. */
#pragma once

#include "convert/symbol/frame.h"

enum plumbing_role {
	ROLE_WORK,
	ROLE_PLUMBING,
	ROLE_RUBY_PLUMBING, /* plumbing in a stack that has Ruby frames; without them, it is all that there
	                     * is */
	ROLE_RUBY_WORK, /* a function of the interpreter, which is plumbing when it leads to more Ruby code */
};

enum plumbing_role plumbing_role(const struct frame_table *table, const struct frame *frame);
