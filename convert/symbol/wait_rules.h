/* How one runtime's frames tell what a thread waits for. No rule needs debug symbols, though some native ones
 * apply only where a file has names.
 *
 * A stack is read from its leaf, past native code, stubs and primitives, up to the first other managed
 * function. That is the waiter. Only the frames up to and including the waiter count, so a function that
 * waits for work may also run it. Each list is of shell wildcards for frames' names. Rules are constants. */
#pragma once

#include "convert/source/event.h"
#include "convert/symbol/presentation.h"

struct wait_rules {
	/* A managed frame is matched as FILE:NAME. */
	bool names_have_files;
	/* Managed functions that only carry out a wait for their caller. Those of `kinds` are too. */
	text_list primitives;
	/* Functions, managed or native, whose waits are of one kind. The innermost decides, over the system
	 * call. */
	text_list kinds[WAIT_KIND_COUNT];
	/* Functions whose wait is a sleep if it has a timeout. */
	text_list timed_sleeps;
	/* Waiters that have nothing to do. */
	text_list idle;
	/* Primitives that take from a queue, and functions that may be all of a thread's body. A thread that
	 * waits at a queue with only those on its stack is a worker with nothing to do. Deeper down, the
	 * queue is a pool. */
	text_list queues, thread_bodies;
	/* The VM's own files. A thread that waits in them, and runs no managed code, has nothing to do. */
	text_list modules;
	/* Those files make a futex call without libc's help only to stop a thread for the collector. */
	bool pauses_by_bare_futex;
	/* Functions of libc's that those files call only to wait for the VM's global lock. */
	text_list global_lock_calls;
};
