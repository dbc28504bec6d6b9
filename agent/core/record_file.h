/* An append-only file that holds whole records only. Nothing is buffered, so whatever was appended
 * survives the process. Not thread-safe. Failures return false and set errno. */
#pragma once

#include <limits.h>
#include <stdbool.h>
#include <stdint.h>
#include "agent/core/own_fd.h"

enum { RECORD_FILE_PATH_SIZE = PATH_MAX + 64 };

struct record_file {
	struct own_fd fd;
uint64_t size;
	char path[RECORD_FILE_PATH_SIZE];
};

/* Creates FOLDER/PREFIX-PID.SUFFIX with mode 0600. Replaces a regular file, and refuses anything else. */
bool record_file_create(struct record_file *file, const char *folder, const char *prefix, const char *suffix);
/* Takes over an empty file that someone else has opened. */
bool record_file_adopt(struct record_file *file, int fd, const char *description);
bool record_file_append(struct record_file *file, const void *bytes, size_t size);
void record_file_close(struct record_file *file);
/* Renames FOLDER/PREFIX-PID.SUFFIX to PREFIX-PID-NUMBER.SUFFIX. */
void record_file_set_aside(const char *folder, const char *prefix, const char *suffix, unsigned number);

/* Writing past the limit would raise SIGXFSZ, which ends the host. Async-signal-safe. */
bool fits_file_size_limit(uint64_t size);
