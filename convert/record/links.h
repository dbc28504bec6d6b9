/* The recorder's connections to agents. Each agent is handed open files in the recording's folder, so it
 * needs no rights there, and it falls idle when its connection ends, however the recorder does. */
#pragma once

#include <poll.h>

#include "convert/record/call_points.h"
#include "convert/record/notes.h"
#include "convert/record/perf_sampler.h"
#include "convert/record/timer_feed.h"

struct link;

struct poll_list {
	struct pollfd *items;
	size_t count, capacity;
};

/* What agents' timers are to sample. */
struct timer_request {
	uint64_t period; /* 0 for nothing */
	uint32_t flags;  /* enum control_flag */
};

struct links {
	struct recording *recording;
	struct ledger *ledger;
	struct perf_sampler *perf;
	struct timer_request timers;
	struct call_points call_points;
	VECTOR(struct link) all;
	struct notes notes;
	bool has_ended_sampling;
	size_t served; /* how many agents have taken part so far */
};

void links_init(struct links *links, struct ledger *ledger, struct perf_sampler *perf,
                struct timer_request timers);
/* Lets launched agents call. Gives the agent option that tells them how, for the caller to free. */
struct error *links_listen(struct links *links, char **option);
/* Takes over a connection to the agent of a running process, and waits until it has reported its code. */
struct error *links_add(struct links *links, int connection, const struct target *target);
/* Adds what to wait for. */
void links_watch(const struct links *links, struct poll_list *list);
/* Answers calls and takes samples. Never waits. */
void links_serve(struct links *links);
/* Takes the last calls and samples. */
void links_end_sampling(struct links *links);
/* Has every agent complete its files, and frees the links. */
void links_finish(struct links *links);
