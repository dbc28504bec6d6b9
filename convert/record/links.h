/* The recorder's connections to agents. Each agent is handed open files in the recording's folder, so it
 * needs no rights there, and it falls idle when its connection ends, however the recorder does. */
#pragma once

#include <poll.h>

#include "convert/record/notes.h"
#include "convert/record/perf_sampler.h"
#include "convert/record/timer_feed.h"

struct link;

struct poll_list {
	struct pollfd *items;
	size_t count, capacity;
};

struct links {
	struct recording *recording;
	struct perf_sampler *perf;
	uint64_t timer_period; /* 0 if perf events do the sampling */
	int listener;
	char *password;
	VECTOR(struct link) all;
	struct notes notes;
	bool is_finishing;
	size_t served; /* how many agents have taken part so far */
};

void links_init(struct links *links, struct recording *recording, struct perf_sampler *perf,
                uint64_t timer_period);
/* Lets launched agents call. Gives the agent option that tells them how, for the caller to free. */
struct error *links_listen(struct links *links, char **option);
/* Takes over a connection to the agent of a running process, and waits until it has reported its code. */
struct error *links_add(struct links *links, int connection, int32_t pid);
/* Adds what to wait for. */
void links_watch(const struct links *links, struct poll_list *list);
/* Answers calls and takes samples. Never waits. */
void links_serve(struct links *links);
/* Has every agent complete its files, and frees the links. */
void links_finish(struct links *links);
