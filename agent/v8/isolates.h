/* The isolates that have loaded the agent. An isolate's code can be listed only on its own thread, so
 * starting and stopping wake each one, whether it is busy in JavaScript or waits in its event loop.
 * Thread-safe. */
#pragma once

#include "agent/v8/host.h"

/* Call on the isolate's thread, with its Node-API environment. `host` must stay valid. */
void isolates_add(const struct v8_host *host, void *environment);
/* For an embedder's isolate, whose end we cannot know. It is never woken, so it is followed for good. */
void isolates_add_unmanaged(const struct v8_host *host, void *isolate);
/* Returns when every isolate has complied, or a few seconds have passed; one that is stuck complies later. */
void isolates_follow(bool wanted);
