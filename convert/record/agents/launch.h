/* The command that is recorded: a child that waits until the sampler is ready, and then finds everything as
 * it would have without us, but for the variables that bring the agents in. */
#pragma once

#include <signal.h>
#include <stdbool.h>
#include <sys/resource.h>

#include "common/base/error.h"

/* What we have changed in our own process. */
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
/* Lets it exec. If that fails, the child has ended with a shell's status for the cause. */
struct error *launch_release(struct launch *launch);
/* Never waits. */
bool launch_has_ended(struct launch *launch);
/* Ends a child that was never released. */
void launch_cancel(struct launch *launch);
