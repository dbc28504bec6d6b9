/* A descriptor of the agent's. A host that closes descriptors which it does not know may reuse the number for
 * a file of its own, so each use first checks what the number stands for. A zeroed one is closed.
 * Async-signal-safe. */
#pragma once

#include <stdbool.h>
#include <sys/types.h>

struct own_fd {
	bool open, had_name;
	int number;
	dev_t device;
	ino_t inode;
};

/* Takes ownership of the descriptor, and may move it to another number. Returns false, with errno kept, if
 * `number` is negative. */
bool own_fd_adopt(struct own_fd *fd, int number);
/* The descriptor's number, or -1 if it is closed or the host has reused the number. */
int own_fd_get(const struct own_fd *fd);
/* Like own_fd_get, but also returns -1, and sets errno, if the file has been deleted. */
int own_fd_get_named(const struct own_fd *fd);
/* True if the host has closed it. */
bool own_fd_is_lost(const struct own_fd *fd);
void own_fd_close(struct own_fd *fd);
