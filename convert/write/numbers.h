/* Numbers in text. */
#pragma once

#include "common/base/buffer.h"

/* These two run once for each frame of each sample, where printf would be most of the cost. */
void put_decimal(struct buffer *out, int64_t value);
void put_hex(struct buffer *out, uint64_t value);
void put_double(struct buffer *out, double value);
void put_base64(struct buffer *out, const uint8_t *bytes, size_t size);

/* The ending of a regular noun that follows the count. */
static inline const char *plural(uint64_t count)
{
	return count == 1 ? "" : "s";
}
