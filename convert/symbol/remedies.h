/* What the health summary advises for one language or compiler. convert/runtime/table.c has the tables. Each
 * function returns a constant text, or NULL if it has none. */
#pragma once

/* If this native function is an interpreter's loop: how to get the frames of what it interprets. */
const char *remedy_for_missing_frames(const char *function);
/* If this compiler's code lacks positions however it is recorded: how to avoid it. */
const char *remedy_for_tier(const char *tier);
