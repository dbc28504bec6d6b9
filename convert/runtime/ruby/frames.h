/* The frames of Ruby's own stack. */
#pragma once

#include "convert/symbol/frame.h"
#include "convert/unwind/walk.h"

struct frame ruby_frame(const struct physical_frame *physical, struct intern_table *strings);
/* A frame's name, without the parts that change at each boot. */
uint32_t ruby_intern_stable_name(struct intern_table *strings, const char *name);
