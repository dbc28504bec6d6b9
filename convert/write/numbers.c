#include "convert/write/numbers.h"

#include <stdio.h>

static inline void put_digits(struct buffer *out, uint64_t value, unsigned base)
{
	char digits[20], *first = digits + sizeof(digits);
	do
		*--first = "0123456789abcdef"[value % base];
	while (value /= base);
	buffer_put(out, first, digits + sizeof(digits) - first);
}

void put_decimal(struct buffer *out, int64_t value)
{
	if (value < 0)
		buffer_put_u8(out, '-');
	put_digits(out, value < 0 ? -(uint64_t)value : (uint64_t)value, 10);
}

void put_hex(struct buffer *out, uint64_t value)
{
	put_digits(out, value, 16);
}

void put_double(struct buffer *out, double value)
{
	char text[32];
	snprintf(text, sizeof(text), "%.15g", value);
	buffer_put_text(out, text);
}

void put_base64(struct buffer *out, const uint8_t *bytes, size_t size)
{
	static const char digits[] = "ABCDEFGHIJKLMNOPQRSTUVWXYZabcdefghijklmnopqrstuvwxyz0123456789+/";
	for (size_t at = 0; at < size; at += 3) {
		size_t count = size - at;
		uint32_t group = bytes[at] << 16 | (count > 1 ? bytes[at + 1] << 8 : 0) |
		                 (count > 2 ? bytes[at + 2] : 0);
		for (size_t i = 0; i < 4; i++)
			buffer_put_u8(out, i <= count ? digits[group >> (18 - 6 * i) & 63] : '=');
	}
}
