/* Finds Node's workers, whatever options they have and however they are started. A worker gets its script by
 * a message, so it polls its event loop before it runs any of the program's code. The agent diverts that call
 * of libuv's, and the program's JavaScript sees no change. */
#pragma once

#include "agent/v8/host.h"

/* Call once. `host` must stay valid. */
void workers_watch(const struct v8_host *host);
