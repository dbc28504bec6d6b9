/* What a VM's memory says of its threads, and the kernel does not know: their whole names, and the locks that
 * they wait for. A runtime's reader adds the notes, while a live process is stopped. Zeroed notes are empty.
 */
#pragma once

#include "common/base/int_map.h"
#include "common/base/vector.h"
#include "common/vm/code_tables.h"

enum lock_wait_kind {
	LOCK_WAIT_NONE,
	LOCK_WAIT_MONITOR,      /* to enter a monitor */
	LOCK_WAIT_NOTIFICATION, /* on a monitor that it has given up, until another thread notifies it */
	LOCK_WAIT_PARKED,       /* for a library's lock, condition, queue or the like */
	LOCK_WAIT_KIND_COUNT,
};

struct lock_wait {
	enum lock_wait_kind kind;
	uint64_t object;
	char *type;                 /* of the object, or NULL */
	struct thread_note *holder; /* or NULL */
};

/* It owns its strings. */
struct thread_note {
	int32_t tid; /* 0 for a virtual thread that no thread of the kernel's is running */
	char *name;  /* NULL leaves the kernel's */
	struct lock_wait wait;
	uint32_t deadlock; /* which cycle of waits the thread is in, counting from 1; or 0 */
	/* The virtual thread that it is, or carries. The id is 0 if there is none, and the name may be NULL.
	 */
	uint64_t virtual_id;
	char *virtual_name;
	VECTOR(struct heap_frame) heap_frames; /* innermost first; none unless all could be read */
};

struct thread_notes {
	VECTOR(struct thread_note *) all;
	struct int_map by_tid;
};

/* A thread's note, which is added if it has none, or the tid is 0. */
struct thread_note *thread_notes_add(struct thread_notes *notes, int32_t tid);
/* Copies the name. An empty one is ignored. */
void thread_notes_set_name(struct thread_notes *notes, int32_t tid, const char *name);
/* NULL if it has none. */
const struct thread_note *thread_notes_find(const struct thread_notes *notes, int32_t tid);
/* Sets each note's `deadlock`. */
void thread_notes_find_deadlocks(struct thread_notes *notes);
void thread_notes_free(struct thread_notes *notes);
