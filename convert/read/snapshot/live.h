/* A snapshot of a running process. Its memory is opened for reading only. */
#pragma once

#include "convert/read/snapshot/snapshot.h"

/* Reads the mappings, and leaves the threads to live_pause or live_add_stopped_threads. Free the snapshot
 * either
 * way. */
struct error *live_open(struct snapshot *snapshot, int32_t pid);
/* Stops the process, reads its mappings and threads anew, calls `copy` on another thread, and lets it run on.
 * It runs on with all of its signals even if we are killed. */
struct error *live_pause(struct snapshot *snapshot, void (*copy)(void *context), void *context,
                         uint64_t *nanoseconds);
/* For a process that a debugger has stopped. Of the registers, it finds the pc, and the stack and thread
 * pointers. */
void live_add_stopped_threads(struct snapshot *snapshot);
