/* A sliding view of a byte stream, so that a long file is read in constant memory.
 * Files are not mapped: a mapping would count against our memory, and fault if the file shrank. */
#pragma once

#include <stdbool.h>
#include <stddef.h>
#include <stdint.h>

struct window {
	/* Supplies up to `size` more bytes; 0 means that there are none for now. */
	size_t (*fill)(struct window *window, uint8_t *target, size_t size);
	int fd;
	uint64_t offset; /* of the next byte to be taken */
	uint64_t limit;  /* the offset at which to stop */
	uint8_t *data;
	size_t start, end, capacity;
	int failure; /* errno of a failed read */
};

/* Neither takes the descriptor over. */
struct window window_over_file(int fd, uint64_t offset, uint64_t limit);
struct window window_over_pipe(int fd);
void window_free(struct window *window);
bool window_refill(struct window *window, size_t size);
/* Gives up the window's memory, with the bytes that were taken, and goes on in `spare`, which may be NULL. */
uint8_t *window_trade(struct window *window, uint8_t *spare);

/* Whether a peek of `size` bytes leaves the bytes that were taken where they are. */
static inline bool window_has_room(const struct window *window, size_t size)
{
	return window->capacity - window->start >= size;
}

static inline size_t window_held(const struct window *window)
{
	return window->end - window->start;
}

/* The next `size` bytes, valid until the next peek; NULL if the stream ends first. */
static inline const uint8_t *window_peek(struct window *window, size_t size)
{
	return window_held(window) >= size || window_refill(window, size) ? window->data + window->start
	                                                                  : NULL;
}

/* Passes bytes that were peeked at. */
static inline void window_take(struct window *window, size_t size)
{
	window->start += size;
	window->offset += size;
}
