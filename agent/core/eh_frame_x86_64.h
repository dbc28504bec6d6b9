/* Call frame information for one piece of x86-64 code, laid out as a jitdump's unwinding record wants it. */
#pragma once

#include "agent/core/records.h"

/* Appends .eh_frame and then .eh_frame_hdr, and returns the size of the latter. */
size_t eh_frame_x86_64_put(struct buffer *out, const struct code_load *load);
