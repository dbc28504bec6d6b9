/* A growable run of bytes for encoding records, in the host's byte order. A zeroed buffer is empty.
 *
 * A failed allocation sets `failed` and turns later writes into no-ops, so an encoder checks once, at its
 * end. That makes it fit for agents. */
#pragma once

#include <stdbool.h>
#include <stddef.h>
#include <stdint.h>

struct buffer {
	uint8_t *data;
	size_t size, capacity;
	bool failed;
	bool is_fixed; /* it fails rather than grows */
};

/* A buffer in the caller's memory, which is async-signal-safe, and must not be freed. */
static inline struct buffer buffer_over(uint8_t *bytes, size_t capacity)
{
	return (struct buffer){bytes, .capacity = capacity, .is_fixed = true};
}

void buffer_free(struct buffer *buffer);
#define BUFFERS_FREE(...) buffers_free((struct buffer *const[]){__VA_ARGS__, NULL})
void buffers_free(struct buffer *const *list);
/* Adds `size` bytes for the caller to fill. NULL after a failure. */
uint8_t *buffer_extend(struct buffer *buffer, size_t size);
void buffer_put(struct buffer *buffer, const void *bytes, size_t size);
void buffer_put_zeros(struct buffer *buffer, size_t count);
void buffer_align(struct buffer *buffer, size_t unit);
/* The text alone, and the text with its NUL. */
void buffer_put_text(struct buffer *buffer, const char *text);
void buffer_put_string(struct buffer *buffer, const char *text);
void buffer_put_utf8(struct buffer *buffer, uint32_t code_point);
void buffer_put_uleb(struct buffer *buffer, uint64_t value);
void buffer_put_sleb(struct buffer *buffer, int64_t value);
/* Overwrites bytes that were put before, such as a length that was not known then. */
void buffer_patch(struct buffer *buffer, size_t offset, const void *bytes, size_t size);
/* The contents as a C string, valid until the next write. Empty after a failure. */
const char *buffer_string(struct buffer *buffer);

static inline void buffer_put_u8(struct buffer *buffer, uint8_t value)
{
	if (buffer->size < buffer->capacity)
		buffer->data[buffer->size++] = value;
	else
		buffer_put(buffer, &value, sizeof(value));
}

static inline void buffer_put_u16(struct buffer *buffer, uint16_t value)
{
	buffer_put(buffer, &value, sizeof(value));
}

static inline void buffer_put_u32(struct buffer *buffer, uint32_t value)
{
	buffer_put(buffer, &value, sizeof(value));
}

static inline void buffer_put_u64(struct buffer *buffer, uint64_t value)
{
	buffer_put(buffer, &value, sizeof(value));
}

static inline void buffer_patch_u32(struct buffer *buffer, size_t offset, uint32_t value)
{
	buffer_patch(buffer, offset, &value, sizeof(value));
}

/* For a buffer that holds an array. */
#define BUFFER_ITEMS(buffer, type) ((type *)(buffer).data)
#define BUFFER_COUNT(buffer, type) ((buffer).size / sizeof(type))
