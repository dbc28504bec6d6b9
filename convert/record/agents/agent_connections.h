/* The recorder's connections to agents. Each agent is handed open files in the recording's folder, so it
 * needs no rights there, and it falls idle when its connection ends, however the recorder does. */
#pragma once

#include "convert/record/agents/call_points.h"
#include "convert/record/agents/notes.h"
#include "convert/record/sample/sampler.h"

struct agent_connection;

/* Set the first two members, and leave the rest zeroed. */
struct agent_connections {
	struct recording *recording;
	const struct samplers *samplers;
	struct call_points call_points;
	VECTOR(struct agent_connection) all;
	struct notes notes;
	bool has_ended_sampling;
	size_t served; /* how many agents have taken part so far */
};

/* Listens for connections from the agents of a launched command. Sets `option` to the agent option that tells
 * them where to connect, for the caller to free. */
struct error *agent_connections_listen(struct agent_connections *agents, char **option);
/* Takes over a connection to the agent of a running process, and waits until it has reported its code. */
struct error *agent_connections_add(struct agent_connections *agents, int socket,
                                    const struct target *target);
/* The same while the recording runs, and without waiting. */
void agent_connections_add_late(struct agent_connections *agents, int socket, int32_t pid);
enum connection_state { CONNECTION_NONE, CONNECTION_ASKED, CONNECTION_RECORDING };
enum connection_state agent_connections_state(const struct agent_connections *agents, int32_t pid);
/* Adds the descriptors that the recorder should poll. */
void agent_connections_watch(const struct agent_connections *agents, struct poll_list *list);
/* Accepts connections and handles agents' messages. Never blocks. */
void agent_connections_serve(struct agent_connections *agents);
/* Accepts the connections that are still waiting. After this, samplers are told only that an agent is
 * released. */
void agent_connections_end_sampling(struct agent_connections *agents);
/* Asks every agent to complete its files, and frees the connections. */
void agent_connections_finish(struct agent_connections *agents);
