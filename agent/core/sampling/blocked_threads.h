/* Answers the recorder's questions about blocked threads, so that a wait has its side stack and yet the
 * thread gets no signal. All of it runs on the control thread. */
#pragma once

#include "common/control/blocked_threads.h"

/* The thread may wake at any moment. The recorder then discards what was read. */
struct blocked_thread {
	int32_t tid;
	uint64_t thread_pointer;
	uint64_t pc, sp; /* 0 if only its state is asked for */
};

/* Journals the thread's side stack, unless only its state is asked for. */
typedef enum blocked_state blocked_thread_handler(const struct blocked_thread *thread);

/* Takes the socket over. Without a handler it only closes it. */
void blocked_threads_start(int socket, blocked_thread_handler *handler);
/* The descriptor to wait for, or -1. */
int blocked_threads_socket(void);
void blocked_threads_serve(void);
/* Async-signal-safe, for a forked child. */
void blocked_threads_stop(void);
