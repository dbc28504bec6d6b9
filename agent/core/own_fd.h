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

/* Takes `number` over, and may change it. False, with errno kept, if it is negative. */
bool own_fd_adopt(struct own_fd *fd, int number);
/* -1 if it is closed, or no longer ours. */
int own_fd_get(const struct own_fd *fd);
/* The same, and -1 too for a file that has been deleted. Sets errno then. */
int own_fd_get_named(const struct own_fd *fd);
/* True if the host has closed it. */
bool own_fd_is_lost(const struct own_fd *fd);
void own_fd_close(struct own_fd *fd);
