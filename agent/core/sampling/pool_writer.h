/* The agent's end of a pool of samples that it shares with a recorder. A zeroed writer is closed. The control
 * thread opens and closes it, and any thread or signal handler adds to it in between. */
#pragma once

#include <sys/uio.h>

#include "agent/core/own_fd.h"
#include "common/control/sample_pool.h"

struct pool_writer {
	struct own_fd file;
	struct sample_pool *pool;
};

/* Takes the descriptor over. Close the writer whether or not this succeeds. */
bool pool_writer_open(struct pool_writer *writer, int fd);
/* Adds a sample of the calling thread. Its stack copy comes after `prefix`, which may be empty. Returns false
 * if the pool is full, and the recorder then counts the sample as lost. */
bool pool_writer_add(struct pool_writer *writer, const ucontext_t *context, uint64_t weight, bool in_kernel,
                     struct iovec prefix);
/* If a thread may still be adding, the memory and the descriptor are kept, lest it write into a file of the
 * host's. */
void pool_writer_close(struct pool_writer *writer, bool is_in_use);
