/* The runtimes that have an agent: where it is, beside this program in the build tree or as installed, and
 * how it gets into a process. */
#pragma once

#include "convert/record/target.h"

struct agent {
	const char *runtime, *program, *file;
	const char *if_missing;
	/* Into every such process below a command: the preloaded library finds its path in this variable. */
	const char *variable;
	/* Into one that runs. */
	bool (*recognises)(const struct target *target);
	struct error *(*inject)(const struct target *target, const char *path);
};

/* It ends in a zeroed row. */
extern const struct agent agents[];

/* Each is NULL if there is no agent for that runtime. */
const struct agent *agent_for(const char *runtime);
const struct agent *agent_for_process(const struct target *target);
/* An agent or a script. With each of these functions, the caller frees the path. */
struct error *find_own_file(const char *name, const char *if_missing, char **path);
struct error *agent_find(const struct agent *agent, char **path);
/* The library that loads the agents below a command. */
struct error *preload_find(char **path);
