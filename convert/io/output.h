/* Where a command's result goes. A file is written under a temporary name and renamed when it is whole, so a
 * failure never costs what was there before. */
#pragma once

#include <errno.h>
#include <stdio.h>
#include <sys/types.h>

#include "common/base/buffer.h"
#include "common/base/error.h"

struct output {
	FILE *stream;
	char *path;
	char *temporary_path; /* NULL for standard output, a pipe or a device, which are written directly */
	int failure;          /* errno of the first failed write */
};

/* NULL and "-" mean standard output. `mode` is reduced by the umask. */
struct error *output_open(struct output *output, const char *path, mode_t mode);
/* Before the first write: has all that follows gzipped. */
struct error *output_compress(struct output *output);
void output_write(struct output *output, const void *bytes, size_t size);
/* Writes the buffer and empties it. */
void output_drain(struct output *output, struct buffer *buffer);
/* Has later writes come to nothing, so that no half of a result reaches standard output. */
static inline void output_abandon(struct output *output)
{
	output->failure = ECANCELED;
}
/* Flushes, and reports any write that has failed so far. */
struct error *output_check(struct output *output);
struct error *output_commit(struct output *output);
/* Removes whatever was not committed. Safe on a zeroed output. */
void output_close(struct output *output);

/* For bytes that are not text. */
struct error *output_refuse_terminal(const struct output *output);
/* An error if writing to `path` would replace the file open as `fd`. */
struct error *refuse_to_replace(const char *path, int fd);
