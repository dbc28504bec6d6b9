/* The outside agent serves a process that can take no agent. It is a process of ours that speaks to the
 * recorder as any agent does, and reads the runtime's memory in place of running in it.
 *
 * For CPU time it stops a running thread for a moment, and copies its stacks. A blocked thread is not
 * stopped. Since it is a process apart, in a session of its own, a recorder that is stopped keeps no thread
 * waiting. It ends when its connection does. */
#pragma once

#include "common/base/error.h"

/* Starts one, and gives the connection to it once it has found that it can read the process. */
struct error *outside_agent_start(int32_t pid, int *connection);
