/* The names that a runtime has given its threads, by thread id and time. */
#pragma once

#include "common/base/intern.h"
#include "convert/read/jit/record_scan.h"

struct thread_naming {
	uint64_t tid, time; /* the id is that in the process's own pid namespace */
	uint32_t name;
};

/* A zeroed index is empty. */
struct thread_index {
	struct thread_naming *items; /* by id, then time */
	size_t count, capacity, sorted;
	struct intern_table names;
};

/* What the kernel says of a thread at some time. */
struct thread_query {
	int32_t tid;
	uint64_t born, time;
	const char *short_name;
};

void thread_index_add(struct thread_index *index, const struct record *record);
/* After adding names, and before finding any. */
void thread_index_sort(struct thread_index *index);
/* Empty if the runtime has no name for it. */
const char *thread_index_find(const struct thread_index *index, struct thread_query query);
void thread_index_free(struct thread_index *index);
