#include "convert/read/text_file.h"

#include <ctype.h>
#include <errno.h>
#include <fcntl.h>
#include <inttypes.h>
#include <sys/socket.h>
#include <unistd.h>

#include "common/base/text.h"
#include "convert/io/file.h"
#include "convert/read/perf/perf_format.h"
#include "jitstack/jitdump.h"

enum { LINE_LIMIT_MIB = 64 };

static ssize_t peek_pipe(int fd, void *target, size_t size)
{
	int ends[2];
	if (pipe2(ends, O_CLOEXEC))
		return -1;
	AUTO_CLOSE int from = ends[0], to = ends[1];
	ssize_t count = tee(fd, to, size, 0);
	return count > 0 ? read(from, target, count) : count;
}

static ssize_t peek(int fd, void *target, size_t size)
{
	ssize_t count = pread(fd, target, size, 0);
	if (count < 0 && errno == ESPIPE)
		count = recv(fd, target, size, MSG_PEEK);
	return count < 0 && errno == ENOTSOCK ? peek_pipe(fd, target, size) : count;
}

bool starts_like_recording(int fd)
{
	union {
		uint64_t perf;
		uint32_t jitdump;
	} start = {0};
	const uint64_t magic = PERF_MAGIC, swapped = __builtin_bswap64(PERF_MAGIC);
	ssize_t count = peek(fd, &start, sizeof(start));
	return count <= 0 || !memcmp(&start, &magic, count) || !memcmp(&start, &swapped, count) ||
	       start.jitdump == JITDUMP_MAGIC;
}

/* One more line ending follows the last byte, so that every line has one. */
static size_t fill(struct window *window, uint8_t *target, size_t size)
{
	struct text_file *file = (struct text_file *)window;
	if (file->has_ended)
		return 0;
	int count = gzread(file->stream, target, size), code;
	if (count > 0)
		return count;
	file->has_ended = true;
	gzerror(file->stream, &code);
	if (code == Z_ERRNO)
		file->error = error_from_errno(file->name, "cannot read");
	else if (code != Z_OK)
		file->error = error_new(file->name, "its gzip data is damaged or cut short");
	*target = '\n';
	return !file->error;
}

struct error *text_file_open(struct text_file *file, int fd, const char *name)
{
	*file = (struct text_file){{fill}, gzdopen(dup(fd), "r"), xstrdup(name)};
	return file->stream ? NULL : error_from_errno(name, "cannot open");
}

struct error *text_file_fault(const struct text_file *file, const char *format, ...)
{
	va_list arguments;
	va_start(arguments, format);
	AUTO_FREE char *cause = xvformat(format, arguments);
	va_end(arguments);
	return error_new(file->name, "line %" PRIu64 ": %s", file->line_number, cause);
}

/* The length of the line that the window then starts with; -1 at the end. */
static ssize_t find_line(struct text_file *file)
{
	struct window *window = &file->window;
	for (size_t seen = 0; window_peek(window, seen + 1); seen = window_held(window)) {
		const uint8_t *start = window->data + window->start,
			      *end = memchr(start + seen, '\n', window_held(window) - seen);
		size_t length = end ? (size_t)(end - start) : window_held(window);
		if (length > (size_t)LINE_LIMIT_MIB << 20)
			file->error = text_file_fault(file, "it is longer than %d MiB", LINE_LIMIT_MIB);
		if (end || file->error)
			return file->error ? -1 : (ssize_t)length;
	}
	return -1;
}

static char *trim(char *line, size_t length)
{
	while (length && isspace((unsigned char)line[length - 1]))
		length--;
	line[length] = '\0';
	line = text_past_byte_order_mark(line);
	return line + strspn(line, " \t");
}

char *text_file_next_line(struct text_file *file)
{
	for (ssize_t length; !file->error && ++file->line_number && (length = find_line(file)) >= 0;) {
		char *line = (char *)file->window.data + file->window.start;
		window_take(&file->window, length + 1);
		bool has_nul = memchr(line, 0, length);
		line = trim(line, length);
		if (has_nul)
			file->error = text_file_fault(file, "it is not UTF-8 text");
		else if (strchr(line, '\r'))
			file->error = text_file_fault(file, "it has a carriage return with no line feed");
		else if (*line)
			return line;
	}
	return NULL;
}

void text_file_close(struct text_file *file)
{
	if (file->stream)
		gzclose(file->stream);
	window_free(&file->window);
	error_free(file->error);
	free(file->name);
	*file = (struct text_file){0};
}
