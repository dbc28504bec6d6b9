/* The frames of Ruby's own stack. */
#pragma once

#include "convert/symbol/frame.h"
#include "convert/unwind/walk.h"

struct frame ruby_frame(const struct physical_frame *physical, struct intern_table *strings);
