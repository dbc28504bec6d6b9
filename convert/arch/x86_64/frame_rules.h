/* Writes call frame information for generated x86-64 code. `struct architecture` describes both calls. */
#pragma once

#include "convert/arch/architecture.h"

void x86_put_frame_rules(struct buffer *section, const struct machine_code *machine,
                         struct frame_layout layout);
void x86_put_fixed_frame_rule(struct buffer *section, const struct machine_code *machine,
                              struct frame_layout layout);
