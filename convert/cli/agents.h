/* Where the agents are: beside this program, in the build tree or as installed. */
#pragma once

#include "common/base/error.h"

struct agent {
	const char *runtime, *file;
	const char *if_missing;
};

/* NULL if there is no agent for that runtime. */
const struct agent *agent_for(const char *runtime);
/* The caller frees the path. */
struct error *agent_find(const struct agent *agent, char **path);
