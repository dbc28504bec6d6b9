/* Finds the files of a recording, of whatever shape, and reads its header. */
#include "convert/read/perf/perf_reader.h"

#include <errno.h>
#include <fcntl.h>
#include <sys/stat.h>
#include <unistd.h>

#include "common/base/text.h"
#include "convert/read/jit/jitdump.h"

static struct error *refuse_foreign(const char *name, const uint8_t *start, size_t size)
{
	uint32_t magic = 0;
	memcpy(&magic, start, MIN(size, sizeof(magic)));
	if (magic == JITDUMP_MAGIC)
		return error_with_remedy(error_new(name, "not a perf.data file but a jitdump"),
		                         "name the perf.data that was recorded with it");
	return error_new(name, "not a perf.data file: it does not start with PERFILE2");
}

/* Reads the magic number, and tells a pipe's header from a file's. */
static struct error *read_prefix(struct perf_reader *reader, struct perf_stream *stream, bool *is_pipe_format)
{
	const char *name = stream->file.path;
	const uint64_t magic = PERF_MAGIC, swapped = __builtin_bswap64(PERF_MAGIC);
	bool whole = window_peek(&stream->stored, PERF_PIPE_HEADER_SIZE);
	const uint8_t *start = stream->stored.data;
	size_t held = window_held(&stream->stored), compared = MIN(held, sizeof(magic));
	if (stream->stored.failure)
		return error_new(name, "cannot read: %s", strerror(stream->stored.failure));
	if (!held)
		return error_new(name, "the file is empty");
	stream->swap = reader->header.swap = memcmp(start, &magic, compared) != 0;
	if (stream->swap && memcmp(start, &swapped, compared) != 0)
		return refuse_foreign(name, start, held);
	if (!whole)
		return error_new(name, "the file is cut inside its header");
	struct cursor size = cursor_over(start + sizeof(magic), sizeof(uint64_t), stream->swap);
	*is_pipe_format = cursor_u64(&size) == PERF_PIPE_HEADER_SIZE;
	return NULL;
}

/* What comes through a pipe is stored first. The program may still be running, and writing its dump. */
static struct error *spool(struct perf_stream *stream)
{
	struct window *window = &stream->stored;
	int fd = open_scratch_file();
	bool stored = fd >= 0;
	for (; stored && window_peek(window, 1); window_take(window, window_held(window)))
		stored = write_fully(fd, window->data + window->start, window_held(window));
	struct error *error =
		stored ? NULL : error_from_errno(stream->file.path, "cannot store it in a temporary file");
	close(stream->file.fd);
	stream->file.fd = fd;
	stream->file.size = window->offset;
	return error;
}

/* A pipe's header is its first records. Without an event among them, nothing after can be read. */
static struct error *read_pipe_header(struct perf_reader *reader, struct perf_stream *stream)
{
	for (struct perf_record record; !reader->header.events.count;) {
		if (!perf_stream_next(stream, &record))
			return error_new(stream->file.path, "the file is cut inside its header");
		perf_header_absorb(&reader->header, record.type,
		                   cursor_over(record.bytes, record.size, record.swap));
	}
	return NULL;
}

/* Our recorder's first record is the wall clock, for as long as the file has no features. */
static void read_first_feature(struct perf_reader *reader, struct perf_stream *stream)
{
	struct perf_record record;
	if (perf_stream_next(stream, &record) && record.type == PERF_TOOL_FEATURE)
		perf_header_absorb(&reader->header, record.type,
		                   cursor_over(record.bytes, record.size, record.swap));
}

static struct error *open_main_stream(struct perf_reader *reader, const char *path)
{
	bool is_stdin = text_equal(path, "-"), is_pipe_format = false;
	const char *name = is_stdin ? "standard input" : path;
	struct stat status;
	int fd = is_stdin ? dup(STDIN_FILENO) : open(path, O_RDONLY | O_CLOEXEC);
	if (fd < 0 || fstat(fd, &status))
		return error_from_errno(name, "cannot open");
	bool seekable = S_ISREG(status.st_mode);
	vector_push(&reader->streams,
	            (struct perf_stream){.file = {xstrdup(name), fd, seekable ? status.st_size : 0},
	                                 .stored = seekable ? window_over_file(fd, 0, status.st_size)
	                                                    : window_over_pipe(fd)});
	struct perf_stream *stream = reader->streams.items;
	if (isatty(fd))
		return error_with_remedy(error_new(name, "it is a terminal"),
		                         "pipe a recording in, or name its file");
	struct error *error = read_prefix(reader, stream, &is_pipe_format);
	error = error ?: seekable ? NULL : spool(stream);
	struct perf_data_section data = {PERF_PIPE_HEADER_SIZE, stream->file.size};
	if (!error && !is_pipe_format)
		error = perf_header_read_file(&reader->header, &stream->file, &data, reader->warnings);
	window_free(&stream->stored);
	stream->start = data.start;
	stream->stored = window_over_file(stream->file.fd, data.start, data.end);
	if (!error && data.unfinished && reader->header.provenance.stacks_id)
		read_first_feature(reader, stream);
	return error || !is_pipe_format ? error : read_pipe_header(reader, stream);
}

/* perf record --threads writes the header to "data", and each thread's records to "data.N". */
static struct error *open_thread_streams(struct perf_reader *reader, const char *main_path)
{
	for (unsigned number = 0;; number++) {
		AUTO_FREE char *path = xformat("%s.%u", main_path, number);
		struct perf_stream stream = {.swap = reader->header.swap};
		if (!is_regular_file(path))
			return NULL;
		struct error *error = file_open(&stream.file, path);
		if (error)
			return error;
		stream.stored = window_over_file(stream.file.fd, 0, stream.file.size);
		vector_push(&reader->streams, stream);
	}
}

/* A folder is a recording with a perf.data in it, or the perf.data of `perf record --threads`. */
static char *find_main_file(const char *path)
{
	static const char *const candidates[] = {"perf.data", "perf.data/data", "data"};
	struct stat status;
	if (stat(path, &status) || !S_ISDIR(status.st_mode))
		return xstrdup(path);
	for (size_t i = 0; i < ARRAY_SIZE(candidates); i++) {
		char *candidate = xformat("%s/%s", path, candidates[i]);
		if (is_regular_file(candidate))
			return candidate;
		free(candidate);
	}
	return NULL;
}

/* All parts have the same events. That the last is not finished is no fault, and nor is a header that it is
 * still writing. */
bool perf_reader_open_next_part(struct perf_reader *reader)
{
	if (reader->part + 1 >= reader->parts.count)
		return false;
	CLEANUP(warnings_free) struct warnings unheard = {0};
	CLEANUP(perf_reader_close) struct perf_reader next;
	bool is_last = reader->part + 2 == reader->parts.count;
	struct error *error = perf_reader_open(&next, reader->parts.items[++reader->part].path,
	                                       is_last ? &unheard : reader->warnings);
	if (!error && next.streams.count == 1 &&
	    next.header.provenance.stacks_id == reader->header.provenance.stacks_id) {
		perf_stream_free(reader->streams.items);
		*reader->streams.items = next.streams.items[--next.streams.count];
		reader->tried_ahead = false;
	} else {
		warnings_add_error(next.warnings,
		                   error ?: error_new(next.folder, "it is of another recording"));
	}
	return true;
}

struct error *perf_reader_open(struct perf_reader *reader, const char *path, struct warnings *warnings)
{
	AUTO_FREE char *main_path = find_main_file(path);
	*reader = (struct perf_reader){.warnings = warnings};
	if (!main_path)
		reader->parts = perf_parts_hold(path);
	if (reader->parts.count)
		main_path = find_main_file(reader->parts.items->path);
	if (!main_path)
		return error_new(path, "the folder holds no perf.data");
	struct error *error = open_main_stream(reader, main_path);
	if (!error && text_equal(path_last_part(main_path), "data"))
		error = open_thread_streams(reader, main_path);
	AUTO_FREE char *folder = path_folder(main_path);
	reader->folder = xformat(reader->streams.count > 1 ? "%s/.." : "%s", folder);
	return error;
}
