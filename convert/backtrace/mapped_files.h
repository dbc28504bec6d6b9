/* Makes modules of the files that a snapshot has mapped, each with what shows that a file is the right
 * one. */
#pragma once

#include "convert/space/space.h"
#include "convert/space/vm/snapshot_memory.h"

/* Tells the process of the code, and the memory of all files. May be repeated when the mappings have
 * changed. */
void map_snapshot_files(struct space *space, struct process *process, struct snapshot_memory *memory);
