/* Finds a frame's caller by running its code forward, on paper, from where it stopped.
 *
 * In a prologue, an epilogue or a stub, no table says where the return address is, but the code itself does:
 * follow what it does to the stack until it returns, jumps away, or makes a call. Conditions are not
 * evaluated. Each branch is tried in turn, and the caller judges each way out. Each architecture implements
 * this as its `run_ahead`. */
#pragma once

#include "common/vm/memory.h"
#include "convert/arch/instruction.h"
#include "convert/arch/registers.h"

struct way_out {
	enum way_kind {
		WAY_RETURN,        /* `target` is the return address */
		WAY_DIRECT_JUMP,   /* out of the code */
		WAY_INDIRECT_JUMP, /* `target` is 0 if unknown */
		WAY_CALL, /* `target` is where it will return to; if refused, the run goes on from there */
		WAY_GOAL,
	} kind;
	uint64_t target;
	/* As they are after a return, or before a jump or a call. If the run has lost track of the stack
	 * pointer, that is an address below every stack. */
	const struct registers *registers;
	const struct memory *stack; /* with what the run has stored */
};

struct run_ahead {
	struct machine_code code;
	const struct memory *stack;
	uint64_t goal; /* an address to report on reaching, or 0 */
	bool (*accept)(void *context, const struct way_out *way);
	void *context;
};
