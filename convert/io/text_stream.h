/* Builds a string with stdio. */
#pragma once

#include <stdio.h>

#include "common/base/alloc.h"

struct text_stream {
	FILE *stream;
	char *text;
	size_t size;
};

static inline FILE *text_stream_open(struct text_stream *text)
{
	text->stream = open_memstream(&text->text, &text->size);
	if (!text->stream)
		alloc_fail();
	return text->stream;
}

/* Returns the string, for the caller to free. */
static inline char *text_stream_close(struct text_stream *text)
{
	if (fclose(text->stream))
		alloc_fail();
	return text->text;
}
