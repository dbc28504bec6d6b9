/* Stops one thread of another process for a moment, through ptrace. The thread is traced only for that
 * moment, and the kernel lets it go if we die. SIGCHLD must be blocked, and this process must have no
 * children. */
#pragma once

#include "common/control/sample_pool.h"
#include "convert/read/snapshot/snapshot.h"

struct thread_stop {
	struct stopped_thread thread;
	uint64_t registers[SAMPLE_REGISTER_COUNT]; /* as a sample has them */
	bool was_waiting;                          /* in a system call, which it will go back into */
	int signal;                                /* that it gets as it goes on, or 0 */
};

/* Is called while the thread stands still. */
typedef void stop_handler(void *context, const struct thread_stop *stop);

/* Tries the right to trace the process, without stopping it. */
struct error *thread_stop_check_rights(int32_t pid);

/* Asks a thread to stop wherever it is, which it does once it has a processor. A system call that this ends
 * is made again, if nothing of it was done. False if the thread has ended, or has another tracer. */
bool thread_stop_request(int32_t tid);
/* Waits up to `timeout` nanoseconds for one of the threads that were asked, handles its stop and lets it go.
 * Returns its id, also if it has ended instead; or 0. */
int32_t thread_stop_serve(uint64_t timeout, stop_handler *handle, void *context);

/* Stops a thread the next time that it runs user code, and so disturbs no system call. It takes perf events.
 * False if the thread has not been stopped within `timeout`. */
bool thread_stop_in_user_code(int32_t tid, uint64_t timeout, stop_handler *handle, void *context);
