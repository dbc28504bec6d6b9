/* The command that is recorded. Its process waits before the exec until the samplers are ready. It then gets
 * the signals and limits that it would have had without us; only the variables that load the agents are
 * added. */
#pragma once

#include <signal.h>
#include <stdbool.h>
#include <sys/resource.h>

#include "common/base/error.h"

/* The original values of what the recorder changes in its own process, to be restored in the child. */
struct inheritance {
	sigset_t signal_mask;
	struct rlimit open_files;
	bool ignores_children;
};

struct launch {
	const char *program;
	pid_t pid; /* 0 if there is no child */
	int gate;
	int status; /* as from waitpid, once it has ended */
};

struct error *launch_prepare(struct launch *launch, char *const *command, const char *agent_option,
                             const struct inheritance *inheritance);
/* Lets the child exec. If that fails, the child has ended with the status that a shell would give, 126 or
 * 127. */
struct error *launch_release(struct launch *launch);
/* True once the child has ended. Never blocks. */
bool launch_has_ended(struct launch *launch);
/* Ends a child that was never released. */
void launch_cancel(struct launch *launch);
