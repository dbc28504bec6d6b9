/* Records the code that the JVM generates for itself: the interpreter, adapters and stubs. Thread-safe. */
#pragma once

#include "agent/core/records.h"

void stub_load(const char *name, const void *start, size_t size);
/* The shape of a stub's frame. A file that is named for the architecture implements it. */
enum frame_style stub_frame_style(const struct code_load *load);
