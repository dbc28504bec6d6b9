/* Loads an agent into a process and connects to it, in a child of ours. That may take seconds, in which the
 * recorder must go on draining its samplers. A zeroed loader is idle. */
#pragma once

#include <stdbool.h>
#include <sys/types.h>

#include "common/base/error.h"

struct background_loader {
	pid_t child; /* 0 if it is idle */
	int socket;
};

/* See attach_get_agent. */
struct error *background_loader_start(struct background_loader *loader, int32_t pid, bool is_last_attempt);
/* False while it is at work. Then it sets one of the two, once; or both, if the error is why the connection
 * is to an outside agent. */
bool background_loader_result(const struct background_loader *loader, int *connection, struct error **error);
/* Call once the agent has answered, since a copy of its file may be removed then. Returns false while the
 * child is still ending. */
bool background_loader_end(struct background_loader *loader);
