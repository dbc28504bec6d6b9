/* Writes a large JSON document piece by piece, which a tree of json-c's objects would take ten times the
 * memory for. It keeps track of the commas. Inside an array, a value's key is NULL. Keys are not escaped. */
#pragma once

#include "common/base/intern.h"
#include "convert/io/output.h"

struct json_stream {
	struct buffer *text;
	struct output *output; /* takes the text as it grows; if NULL, all of it stays in the buffer */
	bool needs_comma;
};

/* `bracket` is the opening or the closing one. */
void json_open(struct json_stream *json, const char *key, char bracket);
void json_close(struct json_stream *json, char bracket);
void json_put_int(struct json_stream *json, const char *key, int64_t value);
void json_put_count(struct json_stream *json, const char *key, uint64_t value);
void json_put_int_or_null(struct json_stream *json, const char *key, int64_t value, bool is_known);
/* The value divided by 10 to the power of `decimals`, exactly. */
void json_put_fixed(struct json_stream *json, const char *key, uint64_t value, unsigned decimals);
void json_put_double(struct json_stream *json, const char *key, double value);
void json_put_bool(struct json_stream *json, const char *key, bool value);
void json_put_text(struct json_stream *json, const char *key, const char *text);
/* Leaves the member out if the text is empty. */
void json_put_known_text(struct json_stream *json, const char *key, const char *text);
/* Writes an array of the text's lines. It modifies the text. */
void json_put_lines(struct json_stream *json, const char *key, char *text);
/* Writes an array in which each string's index is its id. */
void json_put_strings(struct json_stream *json, const char *key, const struct intern_table *strings);
/* Text that is JSON already: one value, or with no key several members or values. */
void json_put_raw(struct json_stream *json, const char *key, const char *text);
/* Starts a value that the caller then appends to the buffer. */
void json_start_value(struct json_stream *json, const char *key);
/* Call after the last bracket has been closed. */
void json_finish(struct json_stream *json);
