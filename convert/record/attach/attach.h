/* Getting a connection to the agent in a running process. */
#pragma once

#include "convert/record/target.h"

/* A copy of an agent's library, made where a process can load it. */
struct library_copy {
	int folder; /* -1 if there is none */
	char *name;
};

/* Refuses a process that does not exist, is stopped, or is not ours to profile. Close the target either
 * way. */
struct error *attach_open_target(struct target *target, int32_t pid);
/* `connection` becomes -1 if the process has no agent. */
struct error *attach_connect(const struct target *target, int *connection);
/* Like attach_connect, but loads the agent if the process has none and its runtime allows that. Remove `copy`
 * either way. */
struct error *attach_load_and_connect(const struct target *target, int *connection,
                                      struct library_copy *copy);
void library_copy_remove(struct library_copy *copy);
