/* An append-only file that holds whole records only. Nothing is buffered, so whatever was appended
 * survives the process. Not thread-safe. Failures return false and set errno. */
#pragma once

#include <limits.h>
#include <stdbool.h>
#include <stdint.h>
#include <sys/types.h>

struct record_file {
	bool open;
	int fd;
	dev_t device;
	ino_t inode;
	uint64_t size;
	char path[PATH_MAX + 64];
};

/* Creates FOLDER/PREFIX-PID.SUFFIX with mode 0600. Replaces a regular file, and refuses anything else. */
bool record_file_create(struct record_file *file, const char *folder, const char *prefix, const char *suffix);
bool record_file_append(struct record_file *file, const void *bytes, size_t size);
void record_file_close(struct record_file *file);
