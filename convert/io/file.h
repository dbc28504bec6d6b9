/* Opening and reading the files that a recording names. */
#pragma once

#include <stdbool.h>
#include <stdint.h>
#include <sys/resource.h>

#include "common/base/error.h"

/* For a descriptor that is closed when it leaves its scope. It may be negative. */
#define AUTO_CLOSE CLEANUP(close_indirect)
void close_indirect(int *fd);
/* Takes the descriptor away from such a variable. */
int fd_take(int *fd);

struct file {
	char *path;
	int fd; /* -1 after file_spare_descriptor has taken it */
	uint64_t size;
	uint64_t device, inode;
	bool is_unpacked; /* the descriptor is that of a copy, which no path leads to */
};

/* Nanoseconds of CLOCK_REALTIME. */
struct file_times {
	uint64_t written; /* which a copy or an archive may carry over from the original */
	uint64_t changed; /* when it was last written, or put where it is */
};

/* Regular files only: a path out of a recording must not hang us on a pipe or touch a device. */
struct error *file_open(struct file *file, const char *path);
/* Takes over the result of opening a regular file, which may be -1 with errno set. */
struct error *file_adopt(struct file *file, int fd, const char *path);
/* Safe on a zeroed file. */
void file_close(struct file *file);
/* For the files of which a recording may have any number. If descriptors are scarce, the file gives up its
 * own, and is opened by its path for each read. */
void file_spare_descriptor(struct file *file);
/* The same, however many there are. */
void file_release_descriptor(struct file *file);
/* A further descriptor, for the caller to close. -1 if a file without one has been removed or replaced. */
int file_duplicate(const struct file *file);
/* For a file that is being appended to: brings its size up to date, and gives it a descriptor again if it had
 * spared its own. False if it has been removed or replaced while it had none. */
bool file_refresh(struct file *file);
bool file_read_at(const struct file *file, uint64_t offset, void *target, size_t size);
struct file_times file_times(const struct file *file);
/* Refuses a file of more than `most_mebibytes` as too large for `what`, such as "a perf map". */
struct error *file_check_size(const struct file *file, const char *what, unsigned most_mebibytes);
/* After that check, each gives a file's stated size of bytes, with a NUL after them, for the caller to free.
 */
struct error *file_read_all(const struct file *file, const char *what, unsigned most_mebibytes, char **text,
                            size_t *size);
struct error *file_read_text(const char *path, const char *what, unsigned most_mebibytes, char **text,
                             size_t *size);
bool file_is_gzipped(const struct file *file);
bool is_regular_file(const char *path);
/* The folder that holds `path`, for the caller to free. */
char *path_folder(const char *path);

/* Writes all of the bytes, or sets errno. */
bool write_fully(int fd, const void *bytes, size_t size);
/* An unnamed file in $TMPDIR, or -1. */
int open_scratch_file(void);
/* The whole of a file that states no size, as in /proc, with a NUL after it. NULL if it cannot be opened. The
 * caller frees it. `size` may be NULL. */
char *read_whole_file(const char *path, size_t *size);
/* True if so many descriptors were open when this one was, that it should not be held for long. */
bool descriptor_is_scarce(int fd);
/* Raises the limit on open files as far as it goes, and returns what it was. */
struct rlimit allow_many_files(void);
