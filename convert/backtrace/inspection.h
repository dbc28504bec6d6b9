/* One look at a process that has no agent: a snapshot of it, and everything that turns its threads into
 * stacks. An inspection must not be moved. */
#pragma once

#include "convert/space/space.h"
#include "convert/space/vm/vm_reader.h"
#include "convert/symbol/symbolizer.h"
#include "convert/unwind/side_reader.h"

struct inspection {
	struct warnings warnings;
	struct snapshot snapshot;
	struct snapshot_memory memory;
	struct search_options search;
	struct provenance provenance; /* it says nothing: a snapshot has its build IDs with its mappings */
	char *folder;
	struct origin origin;
	struct space space;
	struct process *process;
	struct side_reader *side;  /* NULL if no runtime in the process has side stacks */
	struct thread_notes notes; /* of a core once it is open, and of a live process once it was paused */
	struct walk_cache walk_cache;
	struct interleaver interleaver;
	struct symbolizer symbolizer;
	uint64_t paused_for; /* nanoseconds */
};

/* Reads the core, or with NULL opens the live process, whose threads are then still to be had. `symfs` may be
 * NULL, and must outlive the inspection. Close it whether or not this succeeds. */
struct error *inspection_open(struct inspection *inspection, const char *core, int32_t pid,
                              const char *symfs);
/* Opens and closes `process->vm` and `side`. inspection_open and inspection_close do this already. */
void inspection_open_readers(struct inspection *inspection);
void inspection_close_readers(struct inspection *inspection);
/* Stops the live process while its stacks are copied. */
struct error *inspection_pause(struct inspection *inspection);
/* For a live process that runs on. */
void inspection_update_mappings(struct inspection *inspection);
/* Adds the notes of the snapshot's threads. inspection_open and inspection_pause do this already. */
void inspection_describe_threads(struct inspection *inspection);
void inspection_close(struct inspection *inspection);
