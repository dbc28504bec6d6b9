/* Follows a service while its processes come and go. Each new one is sampled, and gets its runtime's agent
 * once it has lived for a second. Agents are loaded one at a time, and the recorder never waits for that. A
 * zeroed struct follows nothing. */
#pragma once

#include "convert/record/agents/agent_connections.h"
#include "convert/record/attach/background_loader.h"

struct following {
	struct agent_connections *agents;
	char *cgroup; /* its directory, or NULL */
	bool takes_children;
	struct int_map members; /* by process, to their struct member */
	uint64_t next_search;
	struct background_loader loader;
	int32_t loading;    /* the process that the loader is for, or 0 */
	bool awaits_answer; /* its agent has been asked to record */
};

/* `joined` are sampled already, and with `takes_children` their descendants are followed. `cgroup` may be
 * NULL. */
struct error *following_start(struct following *following, struct agent_connections *connections,
                              const struct id_list *joined, bool takes_children, const char *cgroup);
/* Call after each pass over the samplers. */
void following_update(struct following *following);
/* A cgroup may always get new processes. */
bool following_has_subjects(const struct following *following);
void following_free(struct following *following);
