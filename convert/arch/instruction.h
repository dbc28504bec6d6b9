/* Machine code, and what the generic layers may know of one instruction on any architecture. */
#pragma once

#include <stdbool.h>
#include <stdint.h>

/* Some machine code, and the address at which it runs. The bytes are borrowed, and NULL if not known. */
struct machine_code {
	uint64_t start;
	const uint8_t *bytes;
	uint64_t size;
};

/* How an instruction passes control on. */
struct instruction {
	enum instruction_flow {
		FLOW_NEXT,
		FLOW_CALL,
		FLOW_JUMP,
		FLOW_BRANCH, /* a conditional jump */
		FLOW_RETURN,
		FLOW_STOP, /* a trap, or bytes that cannot be decoded */
	} flow;
	uint8_t length;      /* 0 if it cannot be decoded */
	uint64_t target;     /* of a direct call, jump or branch; else 0 */
	bool may_be_padding; /* it does nothing that unwinding follows */
};

/* No architecture has a longer call instruction. */
enum { LONGEST_CALL = 8 };
