#include "agent/core/own_fd.h"

#include <sys/stat.h>
#include <unistd.h>

bool own_fd_adopt(struct own_fd *fd, int number)
{
	struct stat status;
	fd->open = false;
	if (number >= 0 && !fstat(number, &status))
		*fd = (struct own_fd){true, number, status.st_dev, status.st_ino};
	return fd->open;
}

int own_fd_get(const struct own_fd *fd)
{
	struct stat status;
	bool is_ours = fd->open && !fstat(fd->number, &status) && status.st_dev == fd->device &&
	               status.st_ino == fd->inode;
	return is_ours ? fd->number : -1;
}

void own_fd_close(struct own_fd *fd)
{
	if (own_fd_get(fd) >= 0)
		close(fd->number);
	fd->open = false;
}
