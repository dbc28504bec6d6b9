/* A source file, as lines. A profile may name any file at all, and what is read here may end up in a page
 * that is passed on, so only what is plainly source code is read. */
#pragma once

#include <stdbool.h>
#include <stdint.h>

#include "common/base/vector.h"
#include "convert/io/file.h"

struct source_text {
	char *text; /* as it was read */
	size_t size;
	char *split_text;
	VECTOR(const char *) lines;
	struct file_times times; /* zeroed unless it comes from a file */
	bool may_have_changed;   /* for its finder to set */
};

/* `path` must have no links in it. NULL unless it is a regular file of text, of at most 32 MiB, that has a
 * programming language's extension or is a script. */
struct source_text *source_text_read(const char *path);
/* From a copy of the text. NULL if that is over the same limit. */
struct source_text *source_text_of(const char *text);
/* Counting from 1. NULL if there is no such line, or no source. */
const char *source_text_line(const struct source_text *source, uint64_t number);
/* Takes a struct source_text, or NULL. */
void source_text_free(void *source);
