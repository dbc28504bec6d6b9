/* Keeps a recorder that runs for ever from growing with all the code that there has ever been. Call these
 * only between two parts of a recording, when no stored frame refers to any code. */
#pragma once

#include "convert/space/space.h"

/* Frees the sources that are retired, and removes those that are in `agents_folder`. */
void reclaim_retired_sources(struct jit_files *files, const char *agents_folder);
/* For the dumps in `agents_folder`: frees the code that no process has any longer, and makes its records
 * holes. The code whose address is a key of `spared` stays. */
void reclaim_dead_code(struct space *space, const char *agents_folder, const struct int_map *spared);
/* Makes holes of the runs of records from `*offset` on that only served to unwind samples from before `time`.
 */
void reclaim_passed_records(const struct journal *journal, uint64_t *offset, uint64_t time);
