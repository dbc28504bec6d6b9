/* Text for a person to read: it fits the terminal's width, has colour only where that is wanted, and stays
 * plain text whatever names it is given. */
#pragma once

#include <stdbool.h>
#include <stdint.h>
#include <stdio.h>

#include "common/base/alloc.h"

enum style { STYLE_PLAIN, STYLE_TITLE, STYLE_FAINT, STYLE_HOT, STYLE_COOL, STYLE_NOTE };

struct terminal {
	FILE *out;
	size_t width; /* SIZE_MAX if it is no terminal, and COLUMNS is not set */
	bool has_colour;
};

struct terminal terminal_over(FILE *out);
/* The text must be escaped already. */
void terminal_put(const struct terminal *terminal, enum style style, const char *text);
/* One line, cut short if need be. */
PRINTF_LIKE(3) void terminal_line(const struct terminal *terminal, enum style style, const char *format, ...);
/* As many lines as it takes, each indented like the first. */
PRINTF_LIKE(3)
void terminal_paragraph(const struct terminal *terminal, enum style style, const char *format, ...);
/* A title after a blank line. */
void terminal_heading(const struct terminal *terminal, const char *text);

/* In columns of a terminal. Both take escaped text. */
size_t text_width(const char *text);
/* With an ellipsis for what is cut off. The caller frees it. */
char *text_fitted(const char *text, size_t width, bool keeps_end);
