/* Records the code that the JVM generates for itself: the interpreter, adapters and stubs. Thread-safe. */
#pragma once

#include <stddef.h>

void stub_load(const char *name, const void *start, size_t size);
