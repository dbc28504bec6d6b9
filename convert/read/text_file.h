/* Reads a text file or a pipe line by line, gzipped or not, in constant memory. Lines come without their
 * ending, byte order mark and surrounding blanks, and blank ones are passed over. It must not be moved. */
#pragma once

#include <zlib.h>

#include "common/base/error.h"
#include "convert/io/window.h"

struct text_file {
	struct window window;
	gzFile stream;
	char *name;
	uint64_t line_number;
	bool has_ended;      /* so a line that is returned now had no ending of its own */
	struct error *error; /* why the lines ended early. The caller takes it */
};

/* Whether `fd` is for the reader of recordings to read or refuse: it has perf's or a jitdump's magic number,
 * or gives nothing. No byte is taken, even from a pipe. */
bool starts_like_recording(int fd);

/* Reads from a copy of the descriptor. */
struct error *text_file_open(struct text_file *file, int fd, const char *name);
/* NULL at the end. The caller may change the line, which is valid until the next call. */
char *text_file_next_line(struct text_file *file);
/* An error about the line that was returned last. */
PRINTF_LIKE(2) struct error *text_file_fault(const struct text_file *file, const char *format, ...);
/* Safe on a zeroed one. */
void text_file_close(struct text_file *file);
