/* Frames as JSON Lines has them, for profiles and backtraces alike. The fields are a contract: see
 * docs/formats.md. */
#pragma once

#include "common/base/buffer.h"
#include "convert/symbol/frame.h"
#include "convert/write/numbers.h"

/* A frame's object up to the hexadecimal digits of its address, which differs from sample to sample. */
void put_json_frame_start(struct buffer *out, const struct frame_table *table, uint32_t id);
/* `key` has the punctuation on both sides. Nothing is put if the value is not `known`. */
void put_number_field(struct buffer *out, const char *key, int64_t value, bool known);
