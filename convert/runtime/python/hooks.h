/* What CPython's struct runtime refers to. The contracts are in convert/space/runtime.h and
 * convert/unwind/side_stack.h. */
#pragma once

#include "convert/unwind/side_reader.h"

/* The files that the interpreter is in, as shell wildcards. The second is for a library. */
#define PYTHON_PROGRAMS "python", "python[0-9]", "python[0-9].[0-9]*"
#define PYTHON_LIBRARY "libpython*"

extern const struct presentation python_presentation;
extern const struct wait_rules python_wait_rules;

struct side_reader *python_threads_open(struct snapshot_memory *memory, struct warnings *warnings);
