#include "convert/io/window.h"

#include <errno.h>
#include <string.h>
#include <unistd.h>

#include "common/base/alloc.h"

/* Small enough to stay in the processor's cache. */
enum { USUAL_CAPACITY = 256 * 1024 };

static size_t note_result(struct window *window, ssize_t count)
{
	if (count < 0)
		window->failure = errno;
	return MAX(count, 0);
}

static size_t fill_from_file(struct window *window, uint8_t *target, size_t size)
{
	uint64_t at = window->offset + window_held(window);
	if (at >= window->limit)
		return 0;
	return note_result(window, pread(window->fd, target, MIN(size, window->limit - at), (off_t)at));
}

static size_t fill_from_pipe(struct window *window, uint8_t *target, size_t size)
{
	return note_result(window, read(window->fd, target, size));
}

struct window window_over_file(int fd, uint64_t offset, uint64_t limit)
{
	return (struct window){.fill = fill_from_file, .fd = fd, .offset = offset, .limit = limit};
}

struct window window_over_pipe(int fd)
{
	return (struct window){.fill = fill_from_pipe, .fd = fd, .limit = UINT64_MAX};
}

void window_free(struct window *window)
{
	free(window->data);
	*window = (struct window){0};
}

uint8_t *window_trade(struct window *window, uint8_t *spare)
{
	uint8_t *old = window->data;
	window->data = xreallocarray(spare, window->capacity, 1);
	if (old)
		memcpy(window->data, old + window->start, window_held(window));
	window->end -= window->start;
	window->start = 0;
	return old;
}

bool window_refill(struct window *window, size_t size)
{
	if (window->start && !window_has_room(window, size)) {
		memmove(window->data, window->data + window->start, window_held(window));
		window->end -= window->start;
		window->start = 0;
	}
	while (window_held(window) < size) {
		/* Growing only as bytes arrive keeps a false size from costing memory. */
		if (window->end == window->capacity) {
			window->capacity = MAX(window->capacity * 2, USUAL_CAPACITY);
			window->data = xreallocarray(window->data, window->capacity, 1);
		}
		size_t count =
			window->fill(window, window->data + window->end, window->capacity - window->end);
		if (!count)
			return false;
		window->end += count;
	}
	return true;
}
