/* The table of the runtimes that have an agent. A row says where the agent's library is, and how it gets into
 * a process. Each row is defined in its runtime's folder beside this file. */
#pragma once

#include "common/control/handover.h"
#include "convert/record/target.h"

#define INSTALL_REMEDY "`make install` puts it there"

struct agent {
	const char *runtime; /* its name for `jitstack path` */
	const char *program; /* the command that `jitstack doctor` looks for */
	const char *example; /* a command line that loads the agent without the recorder */
	const char *file;
	const char *build_folder; /* where the build leaves the file; NULL for the top folder's .libs */
	const char *if_missing;   /* the remedy if the file is not found */
	/* The environment variable from which the preloaded library takes the file's path. */
	const char *variable;
	/* True if a running process is this runtime. */
	bool (*recognises)(const struct target *target);
	/* Loads the agent into a running process, paused. `path` is the file's path as that process sees it.
	 * NULL if the runtime has no way to do that. */
	struct error *(*inject)(const struct target *target, const char *path);
};

/* It ends in NULL. */
extern const struct agent *const agents[];

/* Each returns NULL if there is no agent for that runtime. */
const struct agent *agent_for(const char *runtime);
const struct agent *agent_for_process(const struct target *target);
/* Finds a file that comes with this program, in the build tree or as installed. With each of these
 * functions, the caller frees the path. */
struct error *find_own_file(const char *name, char **path);
struct error *agent_find(const struct agent *agent, char **path);
struct error *agent_find_for_musl(const struct agent *agent, char **path);
/* Finds the preloaded library, which loads the agents into a launched command and its descendants. */
struct error *preload_find(char **path);
