/* What `jitstack record` and `jitstack ctl` say to an agent, over a Unix socket of type SOCK_SEQPACKET.
 *
 * An agent stays loaded while jitstack is upgraded, so numbers here are never reused. Nothing here allocates,
 * and every function is async-signal-safe. */
#pragma once

#include <limits.h>
#include <signal.h>
#include <stdbool.h>
#include <stddef.h>
#include <stdint.h>
#include <sys/socket.h>
#include <sys/un.h>

/* An agent listens at an abstract address with this start and a random rest, which no one can take first. */
#define CONTROL_AGENT_PREFIX "jitagent-"

/* What a timer or a perf event sends to the thread that it samples. It is ignored by default. */
#define SAMPLE_SIGNAL SIGURG

enum control_kind {
	/* To an agent, which sends CONTROL_ANSWER. */
	CONTROL_STATUS = 1,
	CONTROL_START = 2,
	CONTROL_STOP = 3,
	/* Lasts until the connection ends. Its files are those of enum control_file, and its number is the
	 * timer sampler's period in nanoseconds, or 0. The text is where to call again, as NAME:PASSWORD. */
	CONTROL_RECORD = 4,
	/* From an agent. The number is the bytes written; the text is the dump's path, or why it failed. */
	CONTROL_ANSWER = 5,
	/* From an agent that a recorder has launched, or whose host has closed its connection. The recorder
	 * sends CONTROL_RECORD. The text is the password, and the number is the time. */
	CONTROL_HELLO = 6,
	/* From a forked child, over its parent's connection. Its one file is a connection of its own, to be
	 * treated as after CONTROL_HELLO. */
	CONTROL_FORKED = 7,
	/* From a launched process, which then hangs up: why an agent is not loaded as usual. The text is the
	 * password, the program's name and the reason, with newlines between them. The number is the process
	 * that it concerns, or 0 for the sender. */
	CONTROL_NOTE = 8,
	/* From an agent that could not wait for CONTROL_RECORD. Its files are the dump and the journal that
	 * it writes meanwhile, for the recorder to copy if the process ends before it has answered. */
	CONTROL_EARLY_FILES = 9,
	/* From an agent that takes CONTROL_SIGNALS and has no timers: the process has a new thread. */
	CONTROL_NEW_THREAD = 10,
	/* From an agent that takes signals on some threads only: `number` is one's id, as it sees that. */
	CONTROL_CHOSEN_THREAD = 11,
};

enum control_flag {
	CONTROL_FAILED = 1 << 0,
	CONTROL_WRITING = 1 << 1,
	CONTROL_FOR_RECORDER = 1 << 2, /* what it writes goes into a recorder's files */
	/* The recorder offers a SAMPLE_SIGNAL with each of perf's samples, and the agent accepts. */
	CONTROL_SIGNALS = 1 << 4,
	/* Perf events sample user code, so the timers are for time in the kernel. With CONTROL_SIGNALS they
	 * also sample each thread's user code until its first signal. */
	CONTROL_KERNEL_ONLY = 1 << 5,
	/* Only an agent that accepts CONTROL_SIGNALS needs timers. */
	CONTROL_TIMERS_WITH_SIGNALS = 1 << 6,
	CONTROL_TIMERS = 1 << 7, /* the agent's timers run */
	/* The request's last file is a pool for allocations, as in allocation_pool.h. The agent accepts. */
	CONTROL_ALLOCATIONS = 1 << 8,
	CONTROL_LIVE_OBJECTS = 1 << 9, /* it is also to track the objects that it samples */
	/* The request has a socket on which the recorder asks for the side stacks of blocked threads. It is
	 * the last file, or the one before the pool for allocations. The agent accepts. */
	CONTROL_BLOCKED_THREADS = 1 << 10,
	/* The agent is not in the process. Its timers take all samples of CPU time, and it has no
	   allocations. */
	CONTROL_FROM_OUTSIDE = 1 << 11,
};

enum control_file { CONTROL_DUMP, CONTROL_JOURNAL, CONTROL_SPOOLS, CONTROL_SAMPLES };
enum { CONTROL_MOST_FILES = 6 };

struct control_message {
	uint32_t kind, flags;
	uint64_t number;
	char text[PATH_MAX + 64];
};

/* Descriptors that go with a message. */
struct control_files {
	size_t count;
	int fds[CONTROL_MOST_FILES];
};

/* Never blocks. `files` may be NULL. */
bool control_send(int socket, const struct control_message *message, const struct control_files *files);
/* False at the connection's end, or after the timeout. `files` may be NULL, which drops any that came. */
bool control_receive(int socket, struct control_message *message, struct control_files *files,
                     int timeout_ms);
/* -1 if it did not come. */
int control_files_take(struct control_files *files, enum control_file which);
void control_files_close(struct control_files *files);

/* Returns the address's length. */
socklen_t control_address(struct sockaddr_un *address, const char *abstract_name);
/* Who is at the other end. The uid is -1 if that is not known. */
struct ucred control_peer(int socket);
