#include "common/base/buffer.h"

#include <stdlib.h>
#include <string.h>

enum { FIRST_CAPACITY = 256 };

void buffer_free(struct buffer *buffer)
{
	free(buffer->data);
	*buffer = (struct buffer){0};
}

static void grow(struct buffer *buffer, size_t extra)
{
	size_t capacity = (buffer->size + extra) * 2 + FIRST_CAPACITY;
	uint8_t *data = extra < SIZE_MAX / 4 && !buffer->is_fixed ? realloc(buffer->data, capacity) : NULL;
	if (!data) {
		buffer->failed = true;
		return;
	}
	buffer->data = data;
	buffer->capacity = capacity;
}

void buffers_free(struct buffer *const *list)
{
	for (; *list; list++)
		buffer_free(*list);
}

uint8_t *buffer_extend(struct buffer *buffer, size_t size)
{
	if (!buffer->failed && size >= buffer->capacity - buffer->size)
		grow(buffer, size);
	if (buffer->failed)
		return NULL;
	buffer->size += size;
	return buffer->data + buffer->size - size;
}

void buffer_put(struct buffer *buffer, const void *bytes, size_t size)
{
	uint8_t *target = buffer_extend(buffer, size);
	if (target && size)
		memcpy(target, bytes, size);
}

void buffer_put_zeros(struct buffer *buffer, size_t count)
{
	uint8_t *target = buffer_extend(buffer, count);
	if (target)
		memset(target, 0, count);
}

void buffer_align(struct buffer *buffer, size_t unit)
{
	buffer_put_zeros(buffer, (unit - buffer->size % unit) % unit);
}

void buffer_put_text(struct buffer *buffer, const char *text)
{
	buffer_put(buffer, text, strlen(text));
}

void buffer_put_string(struct buffer *buffer, const char *text)
{
	buffer_put(buffer, text, strlen(text) + 1);
}

void buffer_put_utf8(struct buffer *buffer, uint32_t code_point)
{
	int extra = (code_point >= 0x80) + (code_point >= 0x800) + (code_point >= 0x10000);
	buffer_put_u8(buffer, (extra ? 0xff80 >> extra : 0) | code_point >> 6 * extra);
	while (extra--)
		buffer_put_u8(buffer, 0x80 | (code_point >> 6 * extra & 0x3f));
}

void buffer_put_uleb(struct buffer *buffer, uint64_t value)
{
	for (; value >= 0x80; value >>= 7)
		buffer_put_u8(buffer, value | 0x80);
	buffer_put_u8(buffer, value);
}

void buffer_put_sleb(struct buffer *buffer, int64_t value)
{
	for (; value < -0x40 || value >= 0x40; value >>= 7)
		buffer_put_u8(buffer, value | 0x80);
	buffer_put_u8(buffer, value & 0x7f);
}

void buffer_patch(struct buffer *buffer, size_t offset, const void *bytes, size_t size)
{
	if (!buffer->failed)
		memcpy(buffer->data + offset, bytes, size);
}

const char *buffer_string(struct buffer *buffer)
{
	buffer_put_u8(buffer, 0);
	if (buffer->failed)
		return "";
	buffer->size--;
	return (const char *)buffer->data;
}
