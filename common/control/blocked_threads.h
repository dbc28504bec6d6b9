/* How the recorder asks an agent about threads that are blocked, over a Unix socket of type SOCK_SEQPACKET.
 * The recorder copies their machine stacks itself, but a runtime's side stack takes the agent. The agent
 * sends each packet back, with the states filled in. */
#pragma once

#include <stdint.h>

/* Of the thread that answers, which cannot be asked about. */
#define AGENT_THREAD_NAME "jitagent"

enum blocked_state {
	BLOCKED_WITHOUT_SIDE_STACK, /* the runtime does not know the thread */
	BLOCKED_WITH_SIDE_STACK,
	BLOCKED_FOR_GLOBAL_LOCK, /* it has a side stack, and lacks only the lock that lets it run */
	BLOCKED_BY_SAMPLING,     /* the outside agent has stopped it, and it has not run since */
};

struct blocked_question {
	uint64_t pc, sp; /* where it is blocked. With 0, its side stack is not journalled */
	int32_t tid;     /* in the process's own pid namespace */
	uint32_t state;
};

enum { MOST_BLOCKED_QUESTIONS = 64 };

/* Only the questions that are asked are sent. */
struct blocked_packet {
	uint64_t number; /* which tells a late answer from the one that is awaited */
	struct blocked_question questions[MOST_BLOCKED_QUESTIONS];
};
