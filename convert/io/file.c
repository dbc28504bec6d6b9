#include "convert/io/file.h"

#include <errno.h>
#include <fcntl.h>
#include <libgen.h>
#include <stdio.h>
#include <sys/stat.h>
#include <unistd.h>

#include "common/base/clock.h"
#include "common/base/vector.h"

enum { READING_FLAGS = O_RDONLY | O_NONBLOCK | O_NOCTTY | O_CLOEXEC };

struct error *file_open(struct file *file, const char *path)
{
	struct stat status;
	*file = (struct file){0};
	if (stat(path, &status))
		return error_from_errno(path, "cannot open");
	if (!S_ISREG(status.st_mode))
		return error_new(path, "not a regular file");
	return file_adopt(file, open(path, READING_FLAGS), path);
}

struct error *file_adopt(struct file *file, int fd, const char *path)
{
	struct stat status = {0};
	*file = (struct file){0};
	if (fd < 0)
		return error_from_errno(path, "cannot open");
	fstat(fd, &status);
	*file = (struct file){xstrdup(path), fd, status.st_size, status.st_dev, status.st_ino};
	return NULL;
}

void file_close(struct file *file)
{
	if (file->path)
		close_indirect(&file->fd);
	free(file->path);
	*file = (struct file){0};
}

void file_release_descriptor(struct file *file)
{
	if (file->path && !file->is_unpacked)
		close_indirect(&file->fd);
}

void file_spare_descriptor(struct file *file)
{
	if (file->path && descriptor_is_scarce(file->fd))
		file_release_descriptor(file);
}

int file_duplicate(const struct file *file)
{
	struct stat status;
	if (file->fd >= 0)
		return fcntl(file->fd, F_DUPFD_CLOEXEC, 0);
	bool is_same =
		!stat(file->path, &status) && status.st_dev == file->device && status.st_ino == file->inode;
	return is_same ? open(file->path, READING_FLAGS) : -1;
}

bool file_refresh(struct file *file)
{
	struct stat status;
	if (file->fd < 0)
		file->fd = file_duplicate(file);
	if (fstat(file->fd, &status))
		return false;
	file->size = MAX(file->size, (uint64_t)status.st_size);
	return true;
}

bool file_read_at(const struct file *file, uint64_t offset, void *target, size_t size)
{
	AUTO_CLOSE int reopened = file->fd < 0 ? file_duplicate(file) : -1;
	int fd = MAX(file->fd, reopened);
	for (size_t done = 0; done < size;) {
		ssize_t count = pread(fd, (char *)target + done, size - done, (off_t)(offset + done));
		if (count <= 0)
			return false;
		done += count;
	}
	return true;
}

struct file_times file_times(const struct file *file)
{
	struct stat status = {0};
	fstat(file->fd, &status);
	uint64_t changed = clock_nanoseconds(status.st_ctim), modified = clock_nanoseconds(status.st_mtim);
	return (struct file_times){MIN(modified, changed), changed};
}

struct error *file_check_size(const struct file *file, const char *what, unsigned most_mebibytes)
{
	return file->size > (uint64_t)most_mebibytes << 20
	               ? error_new(file->path, "%s may have at most %u MiB", what, most_mebibytes)
	               : NULL;
}

struct error *file_read_all(const struct file *file, const char *what, unsigned most_mebibytes, char **text,
                            size_t *size)
{
	struct error *error = file_check_size(file, what, most_mebibytes);
	if (error)
		return error;
	*text = xcalloc(file->size + 1, 1);
	*size = file->size;
	errno = ENODATA;
	return file_read_at(file, 0, *text, file->size) ? NULL : error_from_errno(file->path, "cannot read");
}

struct error *file_read_text(const char *path, const char *what, unsigned most_mebibytes, char **text,
                             size_t *size)
{
	CLEANUP(file_close) struct file file;
	return file_open(&file, path) ?: file_read_all(&file, what, most_mebibytes, text, size);
}

bool file_is_gzipped(const struct file *file)
{
	uint8_t magic[2];
	return file_read_at(file, 0, magic, sizeof(magic)) && magic[0] == 0x1f && magic[1] == 0x8b;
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

void close_indirect(int *fd)
{
	int saved_errno = errno;
	if (*fd >= 0)
		close(fd_take(fd));
	errno = saved_errno;
}

int fd_take(int *fd)
{
	int taken = *fd;
	*fd = -1;
	return taken;
}

char *read_whole_file(const char *path, size_t *size)
{
	enum { LEAST_ROOM = 4096 };
	AUTO_CLOSE int fd = open(path, O_RDONLY | O_CLOEXEC);
	VECTOR(char) text = {0};
	if (fd < 0)
		return NULL;
	for (ssize_t count = 1; count > 0; text.count += MAX(count, 0)) {
		vector_reserve(&text, text.count + LEAST_ROOM);
		count = read(fd, text.items + text.count, text.capacity - text.count);
	}
	text.items[text.count] = '\0';
	if (size)
		*size = text.count;
	return text.items;
}

/* The kernel gives out the lowest number that is free. */
bool descriptor_is_scarce(int fd)
{
	enum { SHARE_TO_HOLD = 4 };
	struct rlimit limit;
	return fd >= 0 && !getrlimit(RLIMIT_NOFILE, &limit) && (rlim_t)fd > limit.rlim_cur / SHARE_TO_HOLD;
}

struct rlimit allow_many_files(void)
{
	struct rlimit old = {0};
	getrlimit(RLIMIT_NOFILE, &old);
	setrlimit(RLIMIT_NOFILE, &(struct rlimit){old.rlim_max, old.rlim_max});
	return old;
}
