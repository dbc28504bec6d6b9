/* Call frame information for one piece of the host's code, laid out as a jitdump's unwinding record wants it.
 */
#pragma once

#include "common/jit/records.h"

/* Appends .eh_frame and then .eh_frame_hdr, and returns the size of the latter. */
size_t eh_frame_put(struct buffer *out, const struct code_load *load);
/* Appends one of a load's `frame_rules`, which holds from `advance` bytes after the last. With a size of 0,
 * the frame is found through the frame pointer. */
void eh_frame_put_rule(struct buffer *rules, uint32_t advance, uint32_t frame_size,
                       bool has_saved_frame_pointer);
