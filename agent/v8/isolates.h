/* The isolates that the agent follows, from when it learns of each until that ends. An isolate's code can be
 * listed only on its own thread, so starting and stopping interrupt each one, whether it is busy in
 * JavaScript or waits in its event loop. Thread-safe. */
#pragma once

#include "agent/v8/host.h"

/* Call these on the isolate's thread. `host` must stay valid. */

/* For the current isolate, inside a HandleScope. Its code has been listed when this returns. */
void isolates_add(const struct v8_host *host);
/* The same where no handle may be made. The code is listed before any more JavaScript runs. False if the
 * thread runs no environment of Node's. */
bool isolates_add_later(const struct v8_host *host);
/* For an embedder's isolate, whose end we cannot know. It is never interrupted, so it is followed for good.
 */
void isolates_add_unmanaged(const struct v8_host *host, void *isolate);

/* Returns when every isolate has complied, or has been stuck for a few seconds; that one complies later. */
void isolates_follow(bool wanted);
/* Starts or stops the sampling of allocations. Each isolate complies before it runs any more JavaScript. */
void isolates_sample_heaps(bool wanted);
