/* The parts of a recording share the copies of programs, source maps and other JITs' files. This deletes each
 * of those once the last part that may need it is gone. */
#pragma once

#include "convert/record/store/parts.h"
#include "convert/space/space.h"

/* A zeroed one has seen no file. */
struct expiry {
	struct int_map last_parts; /* by the hash of a file's path: the last part that has used it */
	struct int_map used, pids; /* in the present part: such hashes, and processes */
};

/* For what the space has yet to hear of. */
void expiry_note_mapping(struct expiry *expiry, const struct parts *parts,
                         const struct mapped_region *mapping);
/* Call as a part ends, while the space still has all that it has met in that part. */
void expiry_end_part(struct expiry *expiry, const struct parts *parts, const struct space *space);
void expiry_free(struct expiry *expiry);
