#include "agent/v8/public_lines.h"

#include <pthread.h>
#include <stdlib.h>

#include "common/base/hash.h"

/* A script's functions are all compiled before the first is announced. Older tables make way for newer. */
enum { WAITING_SLOTS = 1 << 10 };

struct noted_position {
	uint32_t code_offset, script_offset;
};

static struct waiting_table {
	const void *start;
	struct buffer positions;
} waiting[WAITING_SLOTS];
static pthread_mutex_t lock = PTHREAD_MUTEX_INITIALIZER;

/* Stores a table under its code's address, and returns the one that was there. */
static struct waiting_table exchange(const void *start, struct waiting_table table)
{
	struct waiting_table *slot = &waiting[hash_word((uintptr_t)start) % WAITING_SLOTS];
	pthread_mutex_lock(&lock);
	struct waiting_table old = *slot;
	*slot = table;
	pthread_mutex_unlock(&lock);
	return old;
}

void public_lines_note(const struct v8_event *event)
{
	struct buffer *positions = event->user_data;
	if (event->type == V8_LINES_START) {
		/* The API wants this written into the event. */
		((struct v8_event *)event)->user_data = calloc(1, sizeof(*positions));
	} else if (positions && event->type == V8_LINE) {
		buffer_put(positions,
		           &(struct noted_position){event->line.code_offset, event->line.script_offset},
		           sizeof(struct noted_position));
	} else if (positions) {
		struct waiting_table old =
			exchange(event->start, (struct waiting_table){event->start, *positions});
		buffer_free(&old.positions);
		free(positions);
	}
}

void public_lines_take(const struct v8_host *host, const struct v8_event *event, const char *file,
                       struct buffer *rows)
{
	struct waiting_table table = exchange(event->start, (struct waiting_table){0});
	const struct noted_position *positions = BUFFER_ITEMS(table.positions, struct noted_position);
	size_t count = table.start == event->start && host->line_number && !table.positions.failed
	                       ? BUFFER_COUNT(table.positions, struct noted_position)
	                       : 0;
	for (size_t i = 0; i < count; i++) {
		int line = host->line_number(event->function, (int)positions[i].script_offset) + 1;
		/* A function's entry is at offset -1. */
		uint32_t offset = positions[i].code_offset == UINT32_MAX ? 0 : positions[i].code_offset;
		if (line > 0 && offset < event->size)
			line_rows_add(rows, (struct line_row){offset, line, .file = file});
	}
	buffer_free(&table.positions);
}
