#include "agent/core/record_file.h"

#include <errno.h>
#include <fcntl.h>
#include <stdatomic.h>
#include <stdio.h>
#include <string.h>
#include <sys/mman.h>
#include <sys/resource.h>
#include <sys/stat.h>
#include <sys/syscall.h>
#include <unistd.h>

bool record_file_create(struct record_file *file, const char *folder, const char *prefix, const char *suffix)
{
	struct stat status;
	snprintf(file->path, sizeof(file->path), "%s/%s-%d.%s", folder, prefix, getpid(), suffix);
	/* In a container, every run has the same pid. Unlinking keeps a hard link's other names intact. */
	if (!lstat(file->path, &status) && S_ISREG(status.st_mode))
		unlink(file->path);
	file->size = 0;
	file->spool = NULL;
	return own_fd_adopt(&file->fd,
	                    open(file->path, O_RDWR | O_APPEND | O_CREAT | O_EXCL | O_NOFOLLOW | O_CLOEXEC,
	                         S_IRUSR | S_IWUSR));
}

bool record_file_adopt(struct record_file *file, int fd, struct spool *spool, const char *description)
{
	file->spool = spool;
	snprintf(file->path, sizeof(file->path), "%s", description);
	file->size = 0;
	return own_fd_adopt(&file->fd, fd);
}

bool fits_file_size_limit(uint64_t size)
{
	struct rlimit limit;
	return getrlimit(RLIMIT_FSIZE, &limit) || size <= limit.rlim_cur;
}

/* libc's write would be a point of cancellation. */
static bool write_whole(int fd, const char *bytes, size_t size)
{
	for (size_t done = 0; done < size;) {
		long written = syscall(SYS_write, fd, bytes + done, size - done);
		if (written > 0)
			done += written;
		else if (!written || errno != EINTR)
			return false;
	}
	return true;
}

bool record_file_append_now(struct record_file *file, const void *bytes, size_t size)
{
	/* A deleted file would fill the disk unseen. */
	int fd = own_fd_get_named(&file->fd);
	uint64_t start = atomic_fetch_add(&file->size, size);
	if (fd < 0 || !fits_file_size_limit(start + size)) {
		errno = fd < 0 ? errno : EFBIG;
		return false;
	}
	if (write_whole(fd, bytes, size))
		return true;
	int cause = errno;
	/* If even this fails, readers stop at the cut record. */
	if (lseek(fd, 0, SEEK_END) > (off_t)start)
		(void)!ftruncate(fd, (off_t)start);
	errno = cause;
	return false;
}

bool record_file_flush(struct record_file *file)
{
	uint32_t size = file->spool ? atomic_exchange(&file->spool->size, 0) : 0;
	return !size || record_file_append_now(file, file->spool->bytes, size);
}

bool record_file_append(struct record_file *file, const void *bytes, size_t size)
{
	struct spool *spool = file->spool;
	if (spool && spool->size + size > SPOOL_CAPACITY && !record_file_flush(file))
		return false;
	if (!spool || size > SPOOL_CAPACITY)
		return record_file_append_now(file, bytes, size);
	memcpy(spool->bytes + spool->size, bytes, size);
	spool->size += size;
	return true;
}

bool record_file_copy_rest(const struct record_file *file, int copy)
{
	char chunk[1 << 15];
	off_t done = lseek(copy, 0, SEEK_END);
	for (ssize_t size; (size = pread(own_fd_get(&file->fd), chunk, sizeof(chunk), done)); done += size)
		if (size < 0 || !write_whole(copy, chunk, size))
			return false;
	return true;
}

void record_file_map_head(struct record_file *file)
{
	void *head = mmap(NULL, getpagesize(), PROT_READ | PROT_WRITE, MAP_SHARED, own_fd_get(&file->fd), 0);
	file->head = head == MAP_FAILED ? NULL : head;
}

/* A plain store would raise SIGBUS if the file had been emptied, or on a full disk that copies on write. */
static bool copy_through_pipe(void *target, const void *bytes, size_t size)
{
	int ends[2];
	if (pipe2(ends, O_CLOEXEC | O_NONBLOCK))
		return false;
	bool copied =
		write_whole(ends[1], bytes, size) && syscall(SYS_read, ends[0], target, size) == (long)size;
	syscall(SYS_close, ends[0]);
	syscall(SYS_close, ends[1]);
	return copied;
}

void record_file_amend(struct record_file *file, size_t offset, const void *bytes, size_t size)
{
	if (file->head && copy_through_pipe(file->head + offset, bytes, size))
		return;
	int fd = own_fd_get(&file->fd);
	off_t end = lseek(fd, 0, SEEK_END);
	if (end < (off_t)(offset + size))
		return;
	/* pwrite would append while the file has O_APPEND. The recorder shares that flag, and may still
	 * write. */
	bool written = fits_file_size_limit(offset + size) && !fcntl(fd, F_SETFL, 0) &&
	               syscall(SYS_pwrite64, fd, bytes, size, offset) == (long)size;
	fcntl(fd, F_SETFL, O_APPEND);
	if (!written)
		(void)!ftruncate(fd, end - 1);
}

void record_file_close(struct record_file *file)
{
	if (file->head)
		munmap(file->head, getpagesize());
	file->head = NULL;
	own_fd_close(&file->fd);
	file->spool = NULL;
}

void record_file_set_aside(const char *folder, const char *prefix, const char *suffix, unsigned number)
{
	char from[RECORD_FILE_PATH_SIZE], to[RECORD_FILE_PATH_SIZE];
	snprintf(from, sizeof(from), "%s/%s-%d.%s", folder, prefix, getpid(), suffix);
	snprintf(to, sizeof(to), "%s/%s-%d-%u.%s", folder, prefix, getpid(), number, suffix);
	struct stat status;
	if (!lstat(from, &status) && S_ISREG(status.st_mode))
		rename(from, to);
}
