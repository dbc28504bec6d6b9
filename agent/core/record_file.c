#include "agent/core/record_file.h"

#include <errno.h>
#include <fcntl.h>
#include <stdio.h>
#include <sys/resource.h>
#include <sys/stat.h>
#include <unistd.h>

bool record_file_create(struct record_file *file, const char *folder, const char *prefix, const char *suffix)
{
	struct stat status;
	snprintf(file->path, sizeof(file->path), "%s/%s-%d.%s", folder, prefix, getpid(), suffix);
	/* In a container, every run has the same pid. Unlinking keeps a hard link's other names intact. */
	if (!lstat(file->path, &status) && S_ISREG(status.st_mode))
		unlink(file->path);
	file->fd = open(file->path, O_RDWR | O_CREAT | O_EXCL | O_NOFOLLOW | O_CLOEXEC, S_IRUSR | S_IWUSR);
	if (file->fd < 0)
		return false;
	if (fstat(file->fd, &status)) {
		close(file->fd);
		return false;
	}
	file->open = true;
	file->device = status.st_dev;
	file->inode = status.st_ino;
	file->size = 0;
	return true;
}

/* A host that closes descriptors which it does not know may have reused the number for a file of its own. */
static bool is_still_ours(const struct record_file *file)
{
	struct stat status;
	return file->open && !fstat(file->fd, &status) && status.st_dev == file->device &&
	       status.st_ino == file->inode;
}

/* Writing past the limit would raise SIGXFSZ, which ends the host. */
static bool fits_size_limit(uint64_t size)
{
	struct rlimit limit;
	return getrlimit(RLIMIT_FSIZE, &limit) || size <= limit.rlim_cur;
}

static bool write_whole(const struct record_file *file, const char *bytes, size_t size)
{
	for (size_t done = 0; done < size;) {
		ssize_t written = pwrite(file->fd, bytes + done, size - done, (off_t)(file->size + done));
		if (written > 0)
			done += written;
		else if (!written || errno != EINTR)
			return false;
	}
	return true;
}

bool record_file_append(struct record_file *file, const void *bytes, size_t size)
{
	if (!is_still_ours(file)) {
		errno = EBADF;
		return false;
	}
	if (!fits_size_limit(file->size + size)) {
		errno = EFBIG;
		return false;
	}
	if (write_whole(file, bytes, size)) {
		file->size += size;
		return true;
	}
	int cause = errno;
	/* If even this fails, readers stop at the cut record. */
	(void)!ftruncate(file->fd, (off_t)file->size);
	errno = cause;
	return false;
}

void record_file_close(struct record_file *file)
{
	if (is_still_ours(file))
		close(file->fd);
	file->open = false;
}
