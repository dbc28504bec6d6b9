/* Works out the shape of a frame by following what each instruction does to the stack, in one pass. */
#pragma once

#include "convert/arch/architecture.h"

/* Each appends an entry to a .debug_frame section, for a debugger. A breakpoint stops before a prologue and a
 * step may end in an epilogue, so the first follows the code from its entry and gives each instruction a
 * rule. Where that loses track, and at each call, the frame has the given layout. The second gives all the
 * same. */
void put_frame_rules(struct buffer *section, const struct architecture *architecture,
                     const struct machine_code *code, struct frame_layout layout);
void put_fixed_frame_rule(struct buffer *section, const struct architecture *architecture,
                          const struct machine_code *code, struct frame_layout layout);
/* For a function's code from its entry up to some instruction: how far above the stack pointer the frame
 * pointer is there. False if that is not fixed. */
bool measure_frame(const struct architecture *architecture, const struct machine_code *code,
                   uint64_t *distance);
