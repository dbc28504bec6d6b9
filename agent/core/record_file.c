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
	file->size = 0;
	return own_fd_adopt(&file->fd, open(file->path, O_RDWR | O_CREAT | O_EXCL | O_NOFOLLOW | O_CLOEXEC, S_IRUSR | S_IWUSR));
}

bool record_file_adopt(struct record_file *file, int fd, const char *description)
{
	snprintf(file->path, sizeof(file->path), "%s", description);
	file->size = 0;
	return own_fd_adopt(&file->fd, fd);
}

bool fits_file_size_limit(uint64_t size)
{
	struct rlimit limit;
	return getrlimit(RLIMIT_FSIZE, &limit) || size <= limit.rlim_cur;
}

static bool write_whole(const struct record_file *file, const char *bytes, size_t size)
{
	for (size_t done = 0; done < size;) {
		ssize_t written = pwrite(file->fd.number, bytes + done, size - done, (off_t)(file->size + done));
		if (written > 0)
			done += written;
		else if (!written || errno != EINTR)
			return false;
	}
	return true;
}

bool record_file_append(struct record_file *file, const void *bytes, size_t size)
{
	if (own_fd_get(&file->fd) < 0) {
		errno = EBADF;
		return false;
	}
	if (!fits_file_size_limit(file->size + size)) {
		errno = EFBIG;
		return false;
	}
	if (write_whole(file, bytes, size)) {
		file->size += size;
		return true;
	}
	int cause = errno;
	/* If even this fails, readers stop at the cut record. */
	(void)!ftruncate(file->fd.number, (off_t)file->size);
	errno = cause;
	return false;
}

void record_file_close(struct record_file *file)
{
	own_fd_close(&file->fd);
}

void record_file_set_aside(const char *folder, const char *prefix, const char *suffix, unsigned number)
{
	char from[RECORD_FILE_PATH_SIZE], to[RECORD_FILE_PATH_SIZE];
	snprintf(from, sizeof(from), "%s/%s-%d.%s", folder, prefix, getpid(), suffix);
	snprintf(to, sizeof(to), "%s/%s-%d-%u.%s", folder, prefix, getpid(), number, suffix);
	rename(from, to);
}
