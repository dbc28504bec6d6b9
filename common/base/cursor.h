/* The one way that bytes from outside are read. A read past the end yields zero, sets `failed` and leaves
 * the cursor empty, so a parser reads a whole structure and checks once. The cursor borrows its bytes. */
#pragma once

#include <stdbool.h>
#include <stddef.h>
#include <stdint.h>
#include <string.h>

struct cursor {
	const uint8_t *at, *end;
	bool swap; /* the bytes are in the other byte order */
	bool failed;
};

static inline struct cursor cursor_over(const void *bytes, size_t size, bool swap)
{
	const uint8_t *start = bytes ? bytes : (const uint8_t *)"";
	return (struct cursor){.at = start, .end = start + (bytes ? size : 0), .swap = swap};
}

static inline size_t cursor_left(const struct cursor *cursor)
{
	return cursor->end - cursor->at;
}

static inline void cursor_fail(struct cursor *cursor)
{
	cursor->at = cursor->end;
	cursor->failed = true;
}

/* Passes `size` bytes and returns their start, or NULL if there are not that many. */
static inline const uint8_t *cursor_take(struct cursor *cursor, uint64_t size)
{
	if (size > cursor_left(cursor)) {
		cursor_fail(cursor);
		return NULL;
	}
	cursor->at += size;
	return cursor->at - size;
}

/* Passes `count` items of `size` bytes, and returns a cursor narrowed to them. */
static inline struct cursor cursor_slice(struct cursor *cursor, uint64_t count, uint64_t size)
{
	uint64_t total;
	if (__builtin_mul_overflow(count, size, &total))
		total = UINT64_MAX;
	const uint8_t *start = cursor_take(cursor, total);
	struct cursor slice = cursor_over(start, total, cursor->swap);
	slice.failed = !start;
	return slice;
}

static inline void cursor_copy(struct cursor *cursor, void *target, size_t size)
{
	const uint8_t *source = cursor_take(cursor, size);
	if (source)
		memcpy(target, source, size);
	else
		memset(target, 0, size);
}

static inline uint8_t cursor_u8(struct cursor *cursor)
{
	uint8_t value;
	cursor_copy(cursor, &value, sizeof(value));
	return value;
}

static inline uint16_t cursor_u16(struct cursor *cursor)
{
	uint16_t value;
	cursor_copy(cursor, &value, sizeof(value));
	return cursor->swap ? __builtin_bswap16(value) : value;
}

static inline uint32_t cursor_u32(struct cursor *cursor)
{
	uint32_t value;
	cursor_copy(cursor, &value, sizeof(value));
	return cursor->swap ? __builtin_bswap32(value) : value;
}

static inline uint64_t cursor_u64(struct cursor *cursor)
{
	uint64_t value;
	cursor_copy(cursor, &value, sizeof(value));
	return cursor->swap ? __builtin_bswap64(value) : value;
}

static inline uint64_t cursor_leb(struct cursor *cursor, bool is_signed)
{
	uint64_t value = 0;
	for (unsigned shift = 0; shift < 64; shift += 7) {
		uint8_t byte = cursor_u8(cursor);
		value |= (uint64_t)(byte & 0x7f) << shift;
		if (byte & 0x80)
			continue;
		return is_signed && (byte & 0x40) && shift < 57 ? value | ~0ULL << (shift + 7) : value;
	}
	cursor_fail(cursor);
	return 0;
}

static inline uint64_t cursor_uleb(struct cursor *cursor)
{
	return cursor_leb(cursor, false);
}

static inline int64_t cursor_sleb(struct cursor *cursor)
{
	return (int64_t)cursor_leb(cursor, true);
}

/* A NUL-terminated string in place; "" and failure if it has no end. */
static inline const char *cursor_string(struct cursor *cursor)
{
	const uint8_t *nul = memchr(cursor->at, 0, cursor_left(cursor));
	if (!nul) {
		cursor_fail(cursor);
		return "";
	}
	return (const char *)cursor_take(cursor, nul + 1 - cursor->at);
}
