/* Call frame information for one piece of x86-64 code, laid out as a jitdump's unwinding record wants it. */
#pragma once

#include "agent/core/records.h"

/* Appends .eh_frame and then .eh_frame_hdr, and returns the size of the latter. */
size_t eh_frame_x86_64_put(struct buffer *out, const struct code_load *load);
/* One of a load's `frame_rules`, which holds from `advance` bytes after the last. A size of 0 goes by rbp. */
void eh_frame_x86_64_put_rule(struct buffer *rules, uint32_t advance, uint32_t frame_size,
                              bool has_pushed_rbp);
