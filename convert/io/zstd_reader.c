#include "convert/io/zstd_reader.h"

#include <sys/mman.h>
#include <unistd.h>

enum { FREE_EXPANSION = 16 << 20, MOST_EXPANSION = 256 };

static size_t unpack(struct window *window, uint8_t *target, size_t size)
{
	struct zstd_reader *reader = (struct zstd_reader *)window;
	ZSTD_outBuffer out = {target, size};
	if (window->offset + window_held(window) > FREE_EXPANSION + reader->packed.offset * MOST_EXPANSION)
		return 0;
	for (bool has_input = true; !out.pos && has_input;) {
		const uint8_t *bytes = window_peek(&reader->packed, 1);
		ZSTD_inBuffer in = {bytes, window_held(&reader->packed)};
		has_input = !ZSTD_isError(ZSTD_decompressStream(reader->zstd, &out, &in)) && bytes;
		window_take(&reader->packed, in.pos);
	}
	return out.pos;
}

struct error *zstd_reader_open(struct zstd_reader *reader, const char *path)
{
	*reader = (struct zstd_reader){.unpacked.fill = unpack, .zstd = ZSTD_createDStream()};
	if (!reader->zstd)
		alloc_fail();
	struct error *error = file_open(&reader->file, path);
	reader->packed = window_over_file(reader->file.fd, 0, reader->file.size);
	return error;
}

void zstd_reader_close(struct zstd_reader *reader)
{
	window_free(&reader->unpacked);
	window_free(&reader->packed);
	file_close(&reader->file);
	ZSTD_freeDStream(reader->zstd);
	reader->zstd = NULL;
}

bool file_is_zstd(const struct file *file)
{
	uint32_t magic;
	return file_read_at(file, 0, &magic, sizeof(magic)) && magic == ZSTD_MAGICNUMBER;
}

struct error *file_unpack_zstd(struct file *file)
{
	CLEANUP(zstd_reader_close) struct zstd_reader reader;
	struct error *error = zstd_reader_open(&reader, file->path);
	if (error)
		return error;
	AUTO_CLOSE int fd = memfd_create("jitstack-unpacked", MFD_CLOEXEC);
	struct window *window = &reader.unpacked;
	for (const uint8_t *bytes; (bytes = window_peek(window, 1)); window_take(window, window_held(window)))
		if (fd < 0 || !write_fully(fd, bytes, window_held(window)))
			return error_from_errno(file->path, "cannot unpack");
	close(file->fd);
	file->fd = fd_take(&fd);
	file->size = window->offset;
	file->is_unpacked = true;
	return NULL;
}
