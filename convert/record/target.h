/* A process that is being recorded, and reaching what it sees: its files and its network, in whatever
 * namespaces it has. Root does so with that process's rights alone, so the process's paths and links can lead
 * to nothing that it could not reach by itself. For single-threaded programs. */
#pragma once

#include "convert/io/file.h"
#include "convert/read/proc.h"

struct target {
	int32_t pid;
	struct proc_status status;
	int root;
};

/* Returns false if the process is gone; the target then has our own user and root directory. Close it
 * either way. */
bool target_open(struct target *target, int32_t pid);
void target_close(struct target *target);

/* Takes on the process's user and groups until the end of the scope. Only root's rights change. */
#define ACT_AS(target) \
	CLEANUP(stop_acting) __attribute__((unused)) const struct acting acting_ = start_acting(target)

struct acting {
	bool changed;
	gid_t gid, groups[PROC_MOST_GROUPS];
	int group_count;
};
struct acting start_acting(const struct target *target);
void stop_acting(const struct acting *acting);

/* Each returns a descriptor, or -1 and sets errno. Paths are the process's own. */
int target_open_path(const struct target *target, const char *path, int flags);
/* For reading, and a regular file only. */
int target_open_file(const struct target *target, const char *path);
/* Like target_open_file, for a descriptor that was opened with O_PATH. */
int target_reopen(const struct target *target, int place);
int target_socket(const struct target *target, int domain, int type);

/* What one of the process's links in /proc points at, such as "cwd"; "" if that is hidden. The caller frees
 * it. */
char *target_link(const struct target *target, const char *name);
