/* Writes a perf map from a jitdump, for tools that read only those. */
#pragma once

#include "convert/io/output.h"
#include "convert/read/jit/jitdump.h"

/* The dump must be indexed. There is a line for each load and move, oldest first; with `last_only`, for just
 * those that nothing replaced later, so that no two overlap. */
void write_perf_map(struct output *output, const struct jitdump *dump, bool last_only);
