/* Reads a file that is one zstd stream. The bytes end where the file is cut or damaged, or where they have
 * grown by more than any real file's do. A reader must not be moved. */
#pragma once

#include <zstd.h>

#include "convert/io/file.h"
#include "convert/io/window.h"

#define ZSTD_SUFFIX ".zst"

struct zstd_reader {
	struct window unpacked; /* the caller's to peek at and take from */
	struct window packed;
	struct file file;
	ZSTD_DStream *zstd;
};

struct error *zstd_reader_open(struct zstd_reader *reader, const char *path);
/* Safe on a zeroed reader. */
void zstd_reader_close(struct zstd_reader *reader);

bool file_is_zstd(const struct file *file);
/* Replaces the contents of such a file, as they are read through `file`, with the unpacked ones. */
struct error *file_unpack_zstd(struct file *file);
