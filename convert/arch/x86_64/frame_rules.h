/* Works out the shape of a frame from x86-64 code. `struct architecture` describes these calls. */
#pragma once

#include "convert/arch/architecture.h"

bool x86_measure_frame(const struct machine_code *machine, uint64_t *distance);
void x86_put_frame_rules(struct buffer *section, const struct machine_code *machine,
                         struct frame_layout layout);
void x86_put_fixed_frame_rule(struct buffer *section, const struct machine_code *machine,
                              struct frame_layout layout);
