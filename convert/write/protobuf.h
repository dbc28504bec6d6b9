/* The wire format of protocol buffers, for fields whose numbers are below 16. */
#pragma once

#include "common/base/buffer.h"

/* Leaves a 0 out, as its field's default. */
void protobuf_number(struct buffer *out, unsigned field, uint64_t value);
void protobuf_fixed64(struct buffer *out, unsigned field, uint64_t value);
/* Also for bytes, and for packed numbers. Empties `inner`. */
void protobuf_message(struct buffer *out, unsigned field, struct buffer *inner);
/* As one line of valid UTF-8, since pprof prints names to a terminal as they are. */
void protobuf_text(struct buffer *out, unsigned field, const char *text);
