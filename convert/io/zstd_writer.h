/* Appends one zstd stream to a file. All that was added before a flush can be read, whatever happens later.
 */
#pragma once

#include <stdbool.h>
#include <zstd.h>

struct zstd_writer {
	int fd;
	int failure; /* errno of the first failed write, after which nothing more is written */
	ZSTD_CCtx *zstd;
};

/* Takes over the result of opening a file, which may be -1 with errno set. */
struct zstd_writer zstd_writer_start(int fd, int level);
/* With ZSTD_e_flush it flushes, and with ZSTD_e_end it ends the stream. */
void zstd_writer_add(struct zstd_writer *writer, const void *bytes, size_t size, ZSTD_EndDirective directive);
/* Safe on a zeroed writer. */
void zstd_writer_close(struct zstd_writer *writer);
