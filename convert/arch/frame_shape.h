/* The shape of a frame at one instruction, in code that keeps its frame record, the caller's frame pointer
 * and the return address, in the frame's two highest words. Distances count down from the frame's end, which
 * DWARF calls the CFA. */
#pragma once

#include <stdbool.h>
#include <stdint.h>

enum { RETURN_ADDRESS_SLOT = 8, SAVED_FP_SLOT = 16, UNKNOWN_DEPTH = -1, LARGEST_SHAPED_FRAME = 1 << 24 };

struct frame_shape {
	int32_t depth; /* of the stack pointer */
	bool fp_is_saved, fp_points_at_slot;
	bool is_reached;
};

static inline int32_t frame_deepen(int32_t depth, int64_t by)
{
	return depth != UNKNOWN_DEPTH && by >= -depth && by < LARGEST_SHAPED_FRAME - depth
	               ? (int32_t)(depth + by)
	               : UNKNOWN_DEPTH;
}
