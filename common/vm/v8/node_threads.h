/* What each of Node's threads is for. Before Node 24 the kernel calls them all "node", and it never has a
 * worker's id or more than 15 bytes of its name. A thread is known here by the routine and the argument that
 * it was created with, which needs no symbol table. The names are those that later versions give their
 * threads.
 *
 * The arguments are followed as pointers, so the memory must be a guarded one. */
#pragma once

#include "common/vm/v8/v8_objects.h"

#define NODE_START_SYMBOL "_ZN4node5StartEiPPc"
#define NODE_WORKER_VTABLE_SYMBOL "_ZTVN4node6worker6WorkerE"
#define NODE_POOL_SYMBOL "uv_queue_work"
/* What Node 24 and later call a worker that the program has given no name. */
#define NODE_UNNAMED_WORKER "WorkerThread"

enum { NODE_THREAD_NAME_SIZE = 256 };

/* Where Node is in a process. */
struct node_image {
	const struct memory *memory;
	const struct v8_version *version; /* may be NULL */
	uint64_t code_start, code_end;    /* around NODE_START_SYMBOL */
	uint64_t worker_vtable, pool;     /* the other two symbols */
};

struct node_thread {
	int32_t tid;
	uint64_t descriptor; /* its pthread_t */
	uint64_t routine, argument;
	char name[NODE_THREAD_NAME_SIZE]; /* empty if it is not known */
};

/* What to call the main thread, given the kernel's name for it. NULL if that says more. */
const char *node_main_thread_name(const char *kernels_name);
/* Names a thread that Node starts on demand: a worker, or one of libuv's pool. */
void node_name_new_thread(const struct node_image *node, struct node_thread *thread);
/* Names all of a process's other threads. Their routines and arguments are read from their descriptors, where
 * glibc keeps them. */
void node_name_threads(const struct node_image *node, struct node_thread *threads, size_t count);
