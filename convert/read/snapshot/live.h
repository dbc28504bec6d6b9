/* A snapshot of a running process. Its memory is opened for reading only. */
#pragma once

#include "convert/read/snapshot/snapshot.h"

/* Reads the mappings, and leaves the threads to live_pause or live_add_stopped_threads. Free the snapshot
 * either way. */
struct error *live_open(struct snapshot *snapshot, int32_t pid);
/* Stops the process, reads its mappings and threads anew, calls `copy` on another thread, and lets it run on.
 * It runs on with all of its signals even if we are killed. */
struct error *live_pause(struct snapshot *snapshot, void (*copy)(void *context), void *context,
                         uint64_t *nanoseconds);
/* For a process that a debugger has stopped. Of the registers, it finds the pc, and the stack and thread
 * pointers. */
void live_add_stopped_threads(struct snapshot *snapshot);

/* For following a process that runs on. */

void live_read_mappings(struct snapshot *snapshot);
/* False once the process has ended, or runs another program. */
bool live_has_memory(const struct snapshot *snapshot);
/* Of a thread that need not be stopped; 0 if it is not found. */
uint64_t live_find_thread_pointer(const struct snapshot *snapshot, int32_t tid);
/* Of a thread that the caller traces and has stopped. `status` gets its NT_PRSTATUS register set, and has
 * room for STATUS_WORD_LIMIT words. */
bool live_read_registers(const struct architecture *architecture, struct stopped_thread *thread,
                         uint64_t *status);
/* Why PTRACE_SEIZE has just failed; NULL if the thread has ended. */
struct error *live_explain_refusal(int32_t tid);
