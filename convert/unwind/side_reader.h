/* Reads a runtime's side stacks from a core or a live process. Each stack belongs to a context, which is the
 * address of the VM's record of one thread or fiber. A context of 0 means none.
 *
 * Of a process that runs on, one thread is stopped at a time, and is then the snapshot's only one. Its stack
 * is held while it is stopped, and read afterwards.
 *
 * The methods in a stack live as long as the reader, which must not outlive the snapshot. */
#pragma once

#include "convert/space/vm/snapshot_memory.h"
#include "convert/space/vm/thread_notes.h"
#include "convert/unwind/side_stack.h"

struct side_contexts {
	uint64_t *items;
	size_t count, capacity;
};

/* Addresses that tell which contexts belong together. */
struct context_identity {
	uint64_t stack;  /* equal for copies of one context; 0 if it has no stack */
	uint64_t thread; /* equal for the contexts of one thread */
};

struct side_reader_ops {
	/* The context that a thread is running. */
	uint64_t (*context_of)(struct side_reader *reader, const struct stopped_thread *thread);
	/* All contexts, parked ones included. The first call may be slow; later ones return the same list. */
	const struct side_contexts *(*list_contexts)(struct side_reader *reader);
	struct context_identity (*identify)(struct side_reader *reader, uint64_t context);
	/* Appends a context's frames and sets `is_cut`. There are none if the address is not a context. */
	void (*read_stack)(struct side_reader *reader, uint64_t context, struct side_stack *stack);
	/* While a live process is stopped, copies the stacks of its threads and of the contexts listed. */
	void (*hold)(struct side_reader *reader);
	/* Adds the names of threads, while a live process is stopped. */
	void (*describe_threads)(struct side_reader *reader, struct thread_notes *notes);
	void (*close)(struct side_reader *reader);
	/* True if a blocked thread lacks only the lock that lets it run. NULL if its native frames tell that.
	 */
	bool (*waits_for_global_lock)(struct side_reader *reader, uint64_t context);
};

/* The first member of each runtime's own reader. */
struct side_reader {
	const struct side_reader_ops *ops;
	enum runtime_id runtime;
	uint64_t anchor; /* see struct side_stack_kind */
};
