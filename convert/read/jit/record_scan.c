#include "convert/read/jit/record_scan.h"

#include <inttypes.h>

#include "convert/io/zstd_reader.h"
#include "jitstack/jitdump.h"

enum { SHARED_HEADER_SIZE = 32 };

bool framed_file_has_magic(const struct file *file, const struct framed_format *format)
{
	uint32_t magic;
	return file_read_at(file, 0, &magic, sizeof(magic)) &&
	       (magic == format->magic || __builtin_bswap32(magic) == format->magic);
}

static struct error *read_header(struct framed_file *framed, const struct framed_format *format)
{
	const struct file *file = &framed->file;
	uint8_t bytes[SHARED_HEADER_SIZE];
	if (!file->size)
		return error_new(file->path, "the file is empty");
	if (file_is_gzipped(file))
		return error_with_remedy(error_new(file->path, "the file is gzipped"),
		                         "unpack it with gunzip");
	if (file->size >= sizeof(uint32_t) && !framed_file_has_magic(file, format))
		return error_new(file->path, "not a %s: the header's magic number is wrong", format->name);
	if (file->size < format->least_header_size || !file_read_at(file, 0, bytes, sizeof(bytes)))
		return error_new(file->path, "the file is cut inside its header");
	struct cursor header = cursor_over(bytes, sizeof(bytes), false);
	framed->swap = header.swap = cursor_u32(&header) != format->magic;
	framed->version = cursor_u32(&header);
	framed->header_size = cursor_u32(&header);
	framed->subject = cursor_u32(&header);
	framed->pad = cursor_u32(&header);
	framed->pid = cursor_u32(&header);
	framed->time = cursor_u64(&header);
	framed->stated_header_size = framed->header_size;
	/* Mono writes the usual header, but states the size of a pointer to it. */
	if (framed->header_size == sizeof(uint64_t) || framed->header_size == sizeof(uint32_t))
		framed->header_size = format->least_header_size;
	if (framed->header_size < format->least_header_size || framed->header_size > file->size)
		return error_new(file->path, "the header is damaged: it gives its size as %" PRIu32 " bytes",
		                 framed->header_size);
	return NULL;
}

struct error *framed_file_open(struct framed_file *framed, const char *path,
                               const struct framed_format *format)
{
	struct error *error = file_open(&framed->file, path);
	if (!error && file_is_zstd(&framed->file))
		error = file_unpack_zstd(&framed->file);
	error = error ?: read_header(framed, format);
	if (error)
		file_close(&framed->file);
	return error;
}

static bool parse_frame(const uint8_t *bytes, bool swap, uint64_t offset, struct record *record)
{
	struct cursor frame = cursor_over(bytes, JITDUMP_RECORD_HEADER_SIZE, swap);
	record->kind = cursor_u32(&frame);
	record->size = cursor_u32(&frame);
	record->time = cursor_u64(&frame);
	record->offset = offset;
	return record->size >= JITDUMP_RECORD_HEADER_SIZE && record->size <= RECORD_SIZE_LIMIT;
}

bool framed_file_read(const struct framed_file *framed, uint64_t offset, struct buffer *storage,
                      struct record *record)
{
	enum { USUAL_SIZE = 1024 }; /* so that most records take one read */
	if (offset > framed->file.size || framed->file.size - offset < JITDUMP_RECORD_HEADER_SIZE)
		return false;
	size_t done = MIN(USUAL_SIZE, framed->file.size - offset);
	storage->size = 0;
	if (!buffer_extend(storage, done))
		alloc_fail();
	if (!file_read_at(&framed->file, offset, storage->data, done) ||
	    !parse_frame(storage->data, framed->swap, offset, record) ||
	    record->size > framed->file.size - offset)
		return false;
	size_t rest = record->size - MIN(done, record->size);
	if (!buffer_extend(storage, rest))
		alloc_fail();
	record->body = cursor_over(storage->data + JITDUMP_RECORD_HEADER_SIZE,
	                           record->size - JITDUMP_RECORD_HEADER_SIZE, framed->swap);
	return file_read_at(&framed->file, offset + done, storage->data + done, rest);
}

void record_put(struct buffer *out, const struct record *record)
{
	buffer_put_u32(out, record->kind);
	buffer_put_u32(out, record->size);
	buffer_put_u64(out, record->time);
	buffer_put(out, record->body.at, cursor_left(&record->body));
}

struct record_scan record_scan_start(struct framed_file *framed)
{
	framed->scanned = framed->latest_time = 0;
	return record_scan_resume(framed);
}

struct record_scan record_scan_resume(struct framed_file *framed)
{
	uint64_t start = MAX(framed->scanned, framed->header_size);
	return (struct record_scan){framed, window_over_file(framed->file.fd, start, framed->file.size)};
}

static bool stop(struct record_scan *scan, enum scan_end end)
{
	if (end == SCAN_CUT && scan->source->may_grow)
		end = SCAN_CLEAN;
	scan->end = end;
	scan->source->is_cut = end == SCAN_CUT;
	if (end != SCAN_CLEAN)
		scan->source->lost_from = MAX(scan->source->latest_time, 1);
	return false;
}

bool record_scan_next(struct record_scan *scan, struct record *record)
{
	struct window *window = &scan->window;
	if (window->offset == scan->source->hole_start && window->offset < scan->source->hole_end) {
		struct window rest = window_over_file(window->fd, scan->source->hole_end, window->limit);
		window_free(window);
		*window = rest;
	}
	const uint8_t *bytes = window_peek(window, JITDUMP_RECORD_HEADER_SIZE);
	if (!bytes)
		return stop(scan, window->offset < window->limit ? SCAN_CUT : SCAN_CLEAN);
	/* A producer that writes through a mapping leaves zeros after its last record. */
	if (!parse_frame(bytes, scan->source->swap, window->offset, record))
		return stop(scan, record->kind || record->size || record->time ? SCAN_DAMAGED : SCAN_CLEAN);
	scan->source->latest_time = MAX(scan->source->latest_time, record->time);
	bytes = record->size <= window->limit - window->offset ? window_peek(window, record->size) : NULL;
	if (!bytes)
		return stop(scan, SCAN_CUT);
	record->body = cursor_over(bytes + JITDUMP_RECORD_HEADER_SIZE,
	                           record->size - JITDUMP_RECORD_HEADER_SIZE, scan->source->swap);
	window_take(window, record->size);
	return true;
}

struct error *record_scan_finish(struct record_scan *scan)
{
	uint64_t offset = scan->window.offset, left = scan->window.limit - offset;
	window_free(&scan->window);
	scan->source->scanned = offset;
	if (scan->end == SCAN_CLEAN || scan->source->may_grow)
		return NULL;
	return error_at(error_new(scan->source->file.path, "%s, so the last %" PRIu64 " bytes are skipped",
	                          scan->end == SCAN_CUT ? "the last record is cut short"
	                                                : "a record's size is damaged or over 256 MiB",
	                          left),
	                offset);
}
