/* Joins a side stack of async callers: the functions that await the running one. They go right outside it,
 * where the program's text has them, and inside the event loop's frames that resumed it. */
#pragma once

#include "convert/unwind/side_stack.h"

/* Leaves out callers that are not certainly this stack's. */
void join_async_callers(const struct side_stack *side, struct physical_stack *stack);
