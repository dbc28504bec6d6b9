#include "convert/read/file.h"

#include <errno.h>
#include <fcntl.h>
#include <libgen.h>
#include <stdio.h>
#include <sys/stat.h>
#include <unistd.h>

struct error *file_open(struct file *file, const char *path)
{
	struct stat status;
	*file = (struct file){0};
	if (stat(path, &status))
		return error_from_errno(path, "cannot open");
	if (!S_ISREG(status.st_mode))
		return error_new(path, "not a regular file");
	int fd = open(path, O_RDONLY | O_NONBLOCK | O_NOCTTY | O_CLOEXEC);
	if (fd < 0)
		return error_from_errno(path, "cannot open");
	*file = (struct file){xstrdup(path), fd, status.st_size};
	return NULL;
}

void file_close(struct file *file)
{
	if (file->path)
		close(file->fd);
	free(file->path);
	*file = (struct file){0};
}

bool file_read_at(const struct file *file, uint64_t offset, void *target, size_t size)
{
	for (size_t done = 0; done < size;) {
		ssize_t count = pread(file->fd, (char *)target + done, size - done, (off_t)(offset + done));
		if (count <= 0)
			return false;
		done += count;
	}
	return true;
}

bool is_regular_file(const char *path)
{
	struct stat status;
	return !stat(path, &status) && S_ISREG(status.st_mode);
}

char *path_folder(const char *path)
{
	AUTO_FREE char *copy = xstrdup(path);
	return xstrdup(dirname(copy));
}

bool write_fully(int fd, const void *bytes, size_t size)
{
	for (size_t done = 0; done < size;) {
		ssize_t count = write(fd, (const char *)bytes + done, size - done);
		if (count < 0 && errno != EINTR)
			return false;
		done += MAX(count, 0);
	}
	return true;
}

int open_scratch_file(void)
{
	AUTO_FREE char *path = xformat("%s/jitstack-XXXXXX", getenv("TMPDIR") ?: P_tmpdir);
	int fd = mkostemp(path, O_CLOEXEC);
	if (fd >= 0)
		unlink(path);
	return fd;
}
