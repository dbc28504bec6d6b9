/* What becomes of an object is journalled when it happens. In a recording in parts (perf_parts.h), that is
 * mostly in another part than the object's sample, so this gathers what all parts say. */
#pragma once

#include "convert/read/jit/journal.h"

/* A zeroed one has read nothing. */
struct objects_in_parts {
	struct int_map indexes; /* by the time in a journal's header */
};

/* Takes a journal of one part, and reads its counterparts at the first call. The index is empty if the
 * recording has no parts. */
const struct object_index *objects_in_parts_find(struct objects_in_parts *objects,
                                                 const struct journal *journal);
void objects_in_parts_free(struct objects_in_parts *objects);
