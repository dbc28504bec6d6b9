/* What a running Node is doing, as /proc shows it, with no effect on the process.
 *
 * Node's memory and system calls are visible only to one who may trace it. Without that right,
 * `main_loop` is 0, and each function that takes a view finds nothing. */
#pragma once

#include "convert/read/snapshot/snapshot.h"
#include "convert/record/agents/node/inspector.h"

struct node_view {
	int32_t pid;
	struct snapshot process;
	uint64_t main_loop; /* its uv_loop_t, or 0 */
};

void node_view_open(struct node_view *view, int32_t pid);
void node_view_close(struct node_view *view);

/* True if the main thread sleeps in a synchronous call, where it serves neither signals nor the inspector. */
bool node_is_blocked(const struct node_view *view);
/* True if the program listens for the signal with `process.on`, which takes it away from Node. */
bool node_program_handles(const struct node_view *view, int signal);
/* Tells an inspector from the program's own servers, and finds its id even if that is not published. */
bool node_find_inspector(const struct node_view *view, const struct tcp_listeners *listeners,
                         struct inspector_address *found);
/* True if the signal has not been delivered yet, or some event loop has yet to take a wake-up. This needs no
 * right to trace. */
bool node_may_still_act_on(int32_t pid, int signal);
