/* Python's threads. A thread is the address of its PyThreadState. */
#pragma once

#include "common/vm/cpython/cpython_frames.h"

/* How the system knows a thread. */
struct cpython_thread_key {
	uint64_t thread_pointer; /* 0 if it is not known */
	int32_t tid;             /* serves only then, and not on 3.10 */
};

/* The state in which a thread runs Python code, or 0. `hint` is an earlier answer for that key, or anything
 * else; if it is still right, the other threads are not read. */
uint64_t cpython_find_thread(const struct cpython *vm, struct cpython_thread_key key, uint64_t hint);
/* Whether the thread is in the garbage collector. Without the GIL, that cannot be told. */
bool cpython_is_collecting(const struct cpython *vm, uint64_t thread);
/* Appends the name of the threading.Thread that an array of frames runs in, if there is one. */
void cpython_put_thread_name(const struct cpython *vm, const struct buffer *frames, struct buffer *out);
