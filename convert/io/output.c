#include "convert/io/output.h"

#include <errno.h>
#include <fcntl.h>
#include <sys/stat.h>
#include <unistd.h>
#include <zlib.h>

#include "common/base/text.h"

enum { STREAM_BUFFER_SIZE = 1 << 16 };

static FILE *open_temporary(struct output *output, mode_t mode)
{
	char *name = xformat("%s.tmp-XXXXXX", output->path);
	int fd = mkostemp(name, O_CLOEXEC);
	if (fd < 0) {
		free(name);
		return NULL;
	}
	output->temporary_path = name;
	mode_t mask = umask(0);
	umask(mask);
	fchmod(fd, mode & ~mask);
	return fdopen(fd, "w");
}

struct error *output_open(struct output *output, const char *path, mode_t mode)
{
	struct stat status;
	*output = (struct output){0};
	if (!path || text_equal(path, "-") || text_equal(path, "/dev/stdout")) {
		output->path = xstrdup("standard output");
		output->stream = fdopen(dup(STDOUT_FILENO), "w");
	} else if (!stat(path, &status) && !S_ISREG(status.st_mode)) {
		output->path = xstrdup(path);
		output->stream = fopen(path, "we");
	} else {
		/* Through a link, the file that it points at is replaced, and the link stays. */
		output->path = realpath(path, NULL) ?: xstrdup(path);
		output->stream = open_temporary(output, mode);
	}
	if (!output->stream)
		return error_from_errno(output->path, "cannot write");
	static char buffer[STREAM_BUFFER_SIZE]; /* a command has one output open at a time */
	setvbuf(output->stream, buffer, _IOFBF, sizeof(buffer));
	return NULL;
}

static ssize_t write_compressed(void *file, const char *bytes, size_t size)
{
	return (ssize_t)gzfwrite(bytes, 1, size, file);
}

static int close_compressed(void *file)
{
	return gzclose(file) == Z_OK ? 0 : EOF;
}

/* The fastest level, since a slower one would take longer than the conversion. */
struct error *output_compress(struct output *output)
{
	gzFile file = gzdopen(dup(fileno(output->stream)), "wb1");
	fclose(output->stream);
	output->stream = file ? fopencookie(file, "w",
	                                    (cookie_io_functions_t){.write = write_compressed,
	                                                            .close = close_compressed})
	                      : NULL;
	return output->stream ? NULL : error_from_errno(output->path, "cannot write");
}

void output_write(struct output *output, const void *bytes, size_t size)
{
	if (size && !output->failure && fwrite_unlocked(bytes, 1, size, output->stream) != size)
		output->failure = errno;
}

void output_drain(struct output *output, struct buffer *buffer)
{
	if (buffer->failed)
		alloc_fail();
	output_write(output, buffer->data, buffer->size);
	buffer->size = 0;
}

struct error *output_check(struct output *output)
{
	if (!output->failure && (fflush(output->stream) || ferror(output->stream)))
		output->failure = errno ?: EIO;
	return output->failure ? error_new(output->path, "cannot write: %s", strerror(output->failure))
	                       : NULL;
}

struct error *output_commit(struct output *output)
{
	struct error *error = output_check(output);
	if (error)
		return error;
	bool closed = !fclose(output->stream);
	output->stream = NULL;
	if (!closed || (output->temporary_path && rename(output->temporary_path, output->path)))
		return error_from_errno(output->path, "cannot write");
	free(output->temporary_path);
	output->temporary_path = NULL;
	return NULL;
}

void output_close(struct output *output)
{
	if (output->stream)
		fclose(output->stream);
	if (output->temporary_path)
		unlink(output->temporary_path);
	free(output->temporary_path);
	free(output->path);
	*output = (struct output){0};
}

struct error *output_refuse_terminal(const struct output *output)
{
	if (!isatty(fileno(output->stream)))
		return NULL;
	return error_with_remedy(error_new(output->path, "it is a terminal"), "name a file with -o");
}

struct error *refuse_to_replace(const char *path, int fd)
{
	struct stat target, input;
	if (!path || stat(path, &target) || fstat(fd, &input) || !S_ISREG(input.st_mode) ||
	    target.st_dev != input.st_dev || target.st_ino != input.st_ino)
		return NULL;
	return error_with_remedy(error_new(path, "this is the input"), "choose another name for the output");
}
