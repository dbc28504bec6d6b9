/* HotSpot's attach listener. A SIGQUIT, while a trigger file exists, makes the JVM listen on a Unix socket.
 * Whenever it does not do so, it prints a thread dump instead, so the signal is sent only if all is in order.
 */
#pragma once

#include "convert/record/target.h"

/* Starts the listener if need be. No trigger file stays behind, even if we are killed. */
struct error *jvm_listener_connect(const struct target *target, int *connection);
