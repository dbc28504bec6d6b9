/* A source file, as lines. A profile may name any file at all, and what is read here may end up in a page
 * that is passed on, so only what is plainly source code is read. */
#pragma once

#include <stdbool.h>
#include <stdint.h>
#include <time.h>

#include "common/base/vector.h"

struct source_text {
	char *text;
	VECTOR(const char *) lines;
	time_t modified;
};

/* `path` must have no links in it. NULL unless it is a regular file of text, of at most 32 MiB, that has a
 * programming language's extension or is a script. */
struct source_text *source_text_read(const char *path);
/* Counting from 1. NULL if there is no such line, or no source. */
const char *source_text_line(const struct source_text *source, uint64_t number);
void source_text_free(void *source);
