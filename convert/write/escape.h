/* Names from a profiled program may hold any bytes. These functions make them plain text for each kind of
 * output: bytes that are not UTF-8 become U+FFFD, and nothing is left that the output would interpret. */
#pragma once

#include <json.h>

#include "common/base/buffer.h"

enum text_use {
	TEXT_LINE,   /* one line of a terminal or a text file: a control character becomes a blank or "?" */
	TEXT_FOLDED, /* also, ";" becomes ":" */
	TEXT_XML,    /* also, markup becomes entities */
	TEXT_UNICODE /* only made valid */
};

void put_escaped(struct buffer *out, const char *text, enum text_use use);
/* The same as a new string, for the caller to free. */
char *escaped(const char *text, enum text_use use);
/* With its quotes. */
void put_json_string(struct buffer *out, const char *text);
struct json_object *json_text(const char *text);

enum { JSON_STYLE = JSON_C_TO_STRING_PLAIN | JSON_C_TO_STRING_NOSLASHESCAPE };
