/* The agent's end of deep_copies.h. */
#pragma once

#include <stdatomic.h>

#include "agent/core/own_fd.h"
#include "common/control/deep_copies.h"

/* A zeroed one is closed. */
struct deep_copier {
	struct own_fd file;
	struct deep_copies *shared;
	atomic_bool is_copying;
	uint64_t next_time;
};

/* Takes the descriptor over. */
void deep_copier_open(struct deep_copier *copier, int fd, struct deep_copies *shared);
/* Copies the rest of the calling thread's stack, if the recorder wants it. Async-signal-safe. */
void deep_copier_copy(struct deep_copier *copier, uint64_t sp);
/* No handler may be running. */
void deep_copier_close(struct deep_copier *copier);
