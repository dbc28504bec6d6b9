#include "agent/core/own_fd.h"

#include <errno.h>
#include <fcntl.h>
#include <sys/stat.h>
#include <unistd.h>

bool own_fd_adopt(struct own_fd *fd, int number)
{
	struct stat status;
	fd->open = false;
	/* A daemon that has closed its standard streams may still print. */
	if (number >= 0 && number <= STDERR_FILENO) {
		int standard = number;
		number = fcntl(standard, F_DUPFD_CLOEXEC, STDERR_FILENO + 1);
		close(standard);
	}
	if (number >= 0 && !fstat(number, &status))
		*fd = (struct own_fd){true, status.st_nlink, number, status.st_dev, status.st_ino};
	return fd->open;
}

static bool is_ours(const struct own_fd *fd, struct stat *status)
{
	return fd->open && !fstat(fd->number, status) && status->st_dev == fd->device &&
	       status->st_ino == fd->inode;
}

int own_fd_get(const struct own_fd *fd)
{
	struct stat status;
	return is_ours(fd, &status) ? fd->number : -1;
}

int own_fd_get_named(const struct own_fd *fd)
{
	struct stat status;
	int failure = !is_ours(fd, &status) ? EBADF : fd->had_name && !status.st_nlink ? ENOENT : 0;
	errno = failure ?: errno;
	return failure ? -1 : fd->number;
}

bool own_fd_is_lost(const struct own_fd *fd)
{
	return fd->open && own_fd_get(fd) < 0;
}

void own_fd_close(struct own_fd *fd)
{
	if (own_fd_get(fd) >= 0)
		close(fd->number);
	fd->open = false;
}
