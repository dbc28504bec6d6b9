/* The agent's side of `jitstack ctl` and `jitstack record`: one thread, asleep on a Unix socket, that obeys
 * the process's owner and root. */
#pragma once

#include "agent/core/activity.h"

/* Call once, as the agent loads. Unless the agent is paused, it starts writing at once, so that the host's
 * first code is recorded. Neither this nor control_resume_in_child waits more than a few milliseconds for a
 * recorder. */
void control_begin(const struct agent_runtime *runtime, const struct agent_options *options);
/* Call in a forked child that goes on with the same program, outside any signal handler. */
void control_resume_in_child(void);
/* For a call of the host's that needs it to have no other thread: ends ours, which can take until its present
 * request or sleep is over. If that returns true, start it again afterwards. */
bool control_end_thread(void);
void control_start_thread(void);
