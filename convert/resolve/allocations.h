/* Completes the samples of the events `alloc` and `live` from what their agent has journalled since. */
#pragma once

#include "convert/resolve/objects_in_parts.h"
#include "convert/resolve/sample.h"
#include "convert/source/records.h"
#include "convert/space/process.h"

/* What full collections have shown of the objects of each line. A zeroed one has seen none. */
struct line_verdicts {
	struct int_map survived, freed;
	struct objects_in_parts objects;
};

/* For a sample whose frames are named. Returns false for one of `live` whose object has not stayed alive, and
 * which is therefore no sample. */
bool allocation_complete(struct line_verdicts *verdicts, const struct process *process,
                         const struct raw_sample *raw, struct sample *sample, struct frame_table *table);
void line_verdicts_free(struct line_verdicts *verdicts);
