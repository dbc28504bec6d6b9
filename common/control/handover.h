/* How `jitstack record` hands its preloaded library (agent/preload/) down from one program to the next.
 *
 * The library is named in LD_PRELOAD, and the dynamic loader complains on standard error if it cannot load
 * it. So the recorder, and after it the library itself, start every program through handover_run. That takes
 * the library out of the environment of a program that could not load it, and tells the recorder why.
 *
 * Nothing here allocates or takes a lock, so it may be called after vfork and in signal handlers. */
#pragma once

#include <stdbool.h>
#include <sys/types.h>

/* AddressSanitizer ends a program unless the path of its first library has "libasan.so" in it. The library
 * hides nothing from the sanitizer, so its name is made to pass that check. */
#define PRELOAD_FILE "jitstack-preload-before-libasan.so"

/* The environment variable in which the recorder passes the path of one runtime's agent, such as "JVM". */
#define AGENT_VARIABLE(runtime) "JITAGENT_" runtime

/* A call of exec or posix_spawn. */
struct program_start {
	int (*call)(const struct program_start *start, char *const *environment);
	const char *program; /* NULL if it is given by a descriptor */
	char *const *arguments;
	bool searches_path;
	pid_t *child;        /* where a call that spawns, and returns 0, has put the new process's id */
	const void *details; /* for `call` */
};

/* The library's entry in the environment's LD_PRELOAD, or NULL. It has no NUL of its own at `length`. */
const char *handover_entry(char *const *environment, size_t *length);
/* Makes the call, and returns what it does. If LD_PRELOAD was overwritten, as by a script that wants another
 * allocator, `own_entry` is added to it again; that may be empty. */
int handover_run(const struct program_start *start, char *const *environment, const char *own_entry);
