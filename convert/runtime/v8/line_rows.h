/* Sorts out the line tables that V8 writes for optimised code, in which the rows of inlined functions are
 * mixed with the function's own. They carry the caller's file (Node 22), the previous row's (26) or garbage
 * (18, 20, 24), so a row must be judged by its position. */
#pragma once

#include "convert/symbol/jit_lines.h"

/* convert/space/runtime.h gives the contracts of these. */
void v8_read_lines(void **cache, struct jit_lines *lines, const struct code *code,
                   const struct frame *function, struct intern_table *strings);
void v8_free_line_cache(void *cache);
