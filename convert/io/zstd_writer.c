#include "convert/io/zstd_writer.h"

#include <errno.h>

#include "convert/io/file.h"

enum { CHUNK_SIZE = 1 << 15 };

struct zstd_writer zstd_writer_start(int fd, int level)
{
	struct zstd_writer writer = {fd, fd < 0 ? errno : 0};
	writer.zstd = ZSTD_createCCtx();
	if (!writer.zstd)
		alloc_fail();
	ZSTD_CCtx_setParameter(writer.zstd, ZSTD_c_compressionLevel, level);
	return writer;
}

void zstd_writer_add(struct zstd_writer *writer, const void *bytes, size_t size, ZSTD_EndDirective directive)
{
	uint8_t chunk[CHUNK_SIZE];
	ZSTD_inBuffer in = {bytes, size};
	for (size_t pending = 1;
	     !writer->failure && (in.pos < in.size || (directive != ZSTD_e_continue && pending));) {
		ZSTD_outBuffer out = {chunk, sizeof(chunk)};
		if (ZSTD_isError(pending = ZSTD_compressStream2(writer->zstd, &out, &in, directive)))
			alloc_fail();
		if (!write_fully(writer->fd, chunk, out.pos))
			writer->failure = errno;
	}
}

void zstd_writer_close(struct zstd_writer *writer)
{
	if (writer->zstd)
		close_indirect(&writer->fd);
	ZSTD_freeCCtx(writer->zstd);
	writer->zstd = NULL;
}
