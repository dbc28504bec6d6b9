/* An append-only file that holds whole records only. Whatever was appended survives the process: it is in the
 * file, or in a recorder's spool. Not thread-safe. Failures return false and set errno. */
#pragma once

#include <limits.h>
#include <stdbool.h>
#include <stdint.h>

#include "agent/core/own_fd.h"
#include "common/control/spool.h"

enum { RECORD_FILE_PATH_SIZE = PATH_MAX + 64 };

struct record_file {
	struct own_fd fd;
	_Atomic uint64_t size;
	struct spool *spool; /* or NULL */
	uint8_t *head;       /* its first bytes, mapped; or NULL */
	char path[RECORD_FILE_PATH_SIZE];
};

/* Creates FOLDER/PREFIX-PID.SUFFIX with mode 0600. Replaces a regular file, and refuses anything else. */
bool record_file_create(struct record_file *file, const char *folder, const char *prefix, const char *suffix);
/* Takes over an empty file that someone else has opened. */
bool record_file_adopt(struct record_file *file, int fd, struct spool *spool, const char *description);
bool record_file_append(struct record_file *file, const void *bytes, size_t size);
/* Empties the spool into the file. */
bool record_file_flush(struct record_file *file);
/* Writes straight to the file, bypassing the spool. Async-signal-safe, and may run concurrently with any call
 * but closing. */
bool record_file_append_now(struct record_file *file, const void *bytes, size_t size);
/* Appends to the file `copy` the bytes that it does not have yet. It may run concurrently with appending. */
bool record_file_copy_rest(const struct record_file *file, int copy);
/* Lets record_file_amend reach the first page even after the host has closed the descriptor. */
void record_file_map_head(struct record_file *file);
/* Overwrites bytes in the file's first page, which usually works even on a full disk. If that fails too, it
 * truncates the last record, which also tells a reader that records are lost. */
void record_file_amend(struct record_file *file, size_t offset, const void *bytes, size_t size);
void record_file_close(struct record_file *file);
/* Renames FOLDER/PREFIX-PID.SUFFIX to PREFIX-PID-NUMBER.SUFFIX. */
void record_file_set_aside(const char *folder, const char *prefix, const char *suffix, unsigned number);

/* True if a file of this size is within RLIMIT_FSIZE. Writing past that would raise SIGXFSZ, which ends the
 * host. Async-signal-safe. */
bool fits_file_size_limit(uint64_t size);
