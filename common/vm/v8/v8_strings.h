/* V8's strings, in each of the forms that they take. */
#pragma once

#include "common/vm/v8/v8_objects.h"

bool v8_is_string(const struct v8 *vm, uint64_t value);
/* Appends a string as UTF-8, and returns whether it could be read. A very long one is cut. */
bool v8_put_string(const struct v8 *vm, uint64_t value, struct buffer *out);
/* The same for a script's source, which is appended whole or not at all. */
bool v8_put_source(const struct v8 *vm, uint64_t source, uint32_t most_units, struct buffer *out);
/* See fingerprint.h. False if the source is unreadable. */
bool v8_fingerprint_source(const struct v8 *vm, uint64_t source, uint64_t *result);
/* Appends, as int32_t, the offset at which each line of a script's source ends. Nothing if it is
 * unreadable. */
void v8_put_line_ends(const struct v8 *vm, uint64_t source, struct buffer *ends);
