/* What /proc says of a live process. Once the process is gone, each function finds nothing. */
#pragma once

#include <string.h>
#include <sys/types.h>

#include "common/base/int_map.h"
#include "common/base/vector.h"
#include "common/base/warnings.h"
#include "convert/io/file.h"
#include "convert/read/mapped_region.h"

enum { PROC_MOST_GROUPS = 64, PROC_NAME_SIZE = 64 };

struct proc_status {
	char name[PROC_NAME_SIZE];
	char state;
	int32_t pid;     /* of the process, also when a thread was asked for */
	int32_t own_pid; /* of the thread or process, in its own pid namespace */
	int32_t tracer;  /* or 0 */
	uid_t uid;       /* effective, as is the gid */
	gid_t gid, groups[PROC_MOST_GROUPS];
	size_t group_count;
	uint64_t caught_signals; /* bit 0 is signal 1 */
	uint64_t library_size;   /* changes when code is mapped */
	unsigned seccomp_mode;
	uint64_t blocks, preemptions; /* of a thread: its context switches of either kind */
};

struct id_list {
	int32_t *items;
	size_t count, capacity;
};

/* Paths point into `text`. */
struct proc_mappings {
	struct mapped_region *items;
	size_t count, capacity;
	char *text;
};

/* `id` may be a thread's. */
bool proc_read_status(int32_t id, struct proc_status *status);
/* False also for a process that has ended, and waits for its parent. */
bool proc_is_alive(int32_t pid);
/* One of the process's files, as by read_whole_file. */
char *proc_read(int32_t pid, const char *name, size_t *size);
/* Returns how many bytes it has copied: the kernel stops at the first page that cannot be read. `id` may be a
 * thread's. */
size_t proc_copy_memory(int32_t id, uint64_t address, void *target, size_t size);
struct id_list proc_threads(int32_t pid);
/* The children of all of its threads; none if the kernel does not list them. */
struct id_list proc_children(int32_t pid);
bool id_list_has(const struct id_list *list, int32_t wanted);
void id_list_free(struct id_list *list);
struct proc_mappings proc_mappings(int32_t pid);
void proc_mappings_free(struct proc_mappings *mappings);
/* The link by which root reaches a mapping's file even if that is deleted. The caller frees it. */
char *proc_mapped_file_path(const struct mapped_region *mapping);
/* Whether the process's namespace of a kind, such as "net", is another than ours. */
bool proc_is_in_other_namespace(int32_t pid, const char *kind);
/* A number under /proc/sys, or `otherwise`. */
long proc_setting(const char *name, long otherwise);
