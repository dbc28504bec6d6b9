/* The recorder's connections to agents. Each agent is handed open files in the recording's folder, so it
 * needs no rights there, and it falls idle when its connection ends, however the recorder does. */
#pragma once

#include "convert/record/call_points.h"
#include "convert/record/notes.h"
#include "convert/record/sampler.h"

struct link;

/* Set the first two members, and leave the rest zeroed. */
struct links {
	struct recording *recording;
	const struct samplers *samplers;
	struct call_points call_points;
	VECTOR(struct link) all;
	struct notes notes;
	bool has_ended_sampling;
	size_t served; /* how many agents have taken part so far */
};

/* Lets launched agents call. Gives the agent option that tells them how, for the caller to free. */
struct error *links_listen(struct links *links, char **option);
/* Takes over a connection to the agent of a running process, and waits until it has reported its code. */
struct error *links_add(struct links *links, int connection, const struct target *target);
/* Adds what to wait for. */
void links_watch(const struct links *links, struct poll_list *list);
/* Answers calls. Never waits. */
void links_serve(struct links *links);
/* Takes the last calls. Samplers hear of no agent after this, but for its release. */
void links_end_sampling(struct links *links);
/* Has every agent complete its files, and frees the links. */
void links_finish(struct links *links);
