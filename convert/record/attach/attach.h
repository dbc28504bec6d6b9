/* Getting a connection to the agent in a running process. */
#pragma once

#include "convert/record/target.h"

/* A copy of an agent's library, made where a process can load it. */
struct library_copy {
	int folder; /* -1 if there is none */
	char *name;
};

struct attachment {
	int connection; /* -1 if the process is no runtime; the caller may take it */
	struct library_copy copy;
	char *refusal; /* why its own agent could not be loaded, if it is read from outside for that reason */
};

#define NO_ATTACHMENT ((struct attachment){-1, {-1}})

/* Refuses a process that does not exist, is stopped, or is not ours to profile. Close the target either
 * way. */
struct error *attach_open_target(struct target *target, int32_t pid);
/* `connection` becomes -1 if the process has no agent. */
struct error *attach_connect(const struct target *target, int *connection);
/* Like attach_connect, but loads the agent if the process has none. If its runtime cannot load one, or
 * refuses the last attempt, it gets an outside agent. Close the attachment either way. */
struct error *attach_get_agent(const struct target *target, bool is_last_attempt,
                               struct attachment *attachment);
void attachment_close(struct attachment *attachment);
