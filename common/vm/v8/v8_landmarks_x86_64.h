/* Recognises operations in Maglev's x86-64 code, by the instructions that it always emits for them. The code
 * is not decoded, so now and then other bytes look like one; v8_alignment.h allows for that. */
#pragma once

#include "common/vm/v8/v8_bytecodes.h"

struct x86_landmark {
	uint8_t size;       /* 0 if nothing is recognised */
	uint16_t operation; /* an enum v8_operation; 0 for a jump */
	bool is_jump;       /* a conditional one, with a 32-bit distance */
	int32_t distance;
};

enum { X86_LONGEST_LANDMARK = 6 };

/* The first that starts from `*offset` on and before `end`. It leaves its start, or else `end`, in `*offset`.
 * That many bytes must be readable at each offset. */
struct x86_landmark x86_next_landmark(const uint8_t *code, uint32_t *offset, uint32_t end);
/* The operation that a jump to a deoptimization exit checks, or 0. Three bytes before it must be readable. */
uint16_t x86_checked_operation(const uint8_t *jump);
