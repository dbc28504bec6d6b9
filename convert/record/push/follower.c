#include "convert/record/push/follower.h"

#include <poll.h>
#include <sys/stat.h>
#include <unistd.h>

#include "convert/source/perf_source.h"
#include "convert/unwind/stack_format.h"

enum { PAUSE_MS = 250, MOST_PAUSES_AT_END = 120 };
enum { DATA_SIZE_OFFSET = 48 }; /* in the header of a perf.data */

/* A window has no room for a context, and a process follows one recording. */
static struct follower *the_follower;

static void wait_a_little(struct follower *follower)
{
	follower->recorder_has_ended = poll(&(struct pollfd){follower->recorder, POLLIN}, 1, PAUSE_MS) > 0;
}

/* The recorder writes code first, then stacks, then samples. So once samples have been read, the other files
 * have all that those need. The header's features, which follow the last record, are no record and end the
 * stream. */
static size_t read_or_wait(struct window *window, uint8_t *target, size_t size)
{
	struct follower *follower = the_follower;
	for (;;) {
		ssize_t count =
			pread(window->fd, target, size, (off_t)(window->offset + window_held(window)));
		if (count > 0)
			space_catch_up(&follower->input.session.resolver.space, true);
		if (count || follower->recorder_has_ended)
			return MAX(count, 0);
		follower->on_pause(follower->context);
		wait_a_little(follower);
	}
}

/* The file of stacks is the last that a part's start writes. */
static bool has_begun(const char *part)
{
	AUTO_FREE char *path = xformat("%s/" STACKS_FILE, part);
	struct stat status;
	return !stat(path, &status) && status.st_size;
}

/* Locks the oldest part that has not been read. */
static bool take_next_part(struct follower *follower)
{
	CLEANUP(perf_parts_free) struct perf_parts parts = perf_parts_hold(follower->folder);
	vector_each (part, &parts) {
		unsigned number = strtoul(strrchr(part->path, '-') + 1, NULL, 10);
		if (number <= follower->part || !has_begun(part->path))
			continue;
		follower->missed_parts += number - follower->part - 1;
		follower->part = number;
		follower->path = xstrdup(part->path);
		follower->lock = fd_take(&part->lock);
		return true;
	}
	return false;
}

static bool find_next(struct follower *follower)
{
	if (!follower->has_parts) {
		follower->path = follower->part++ ? NULL : xstrdup(follower->folder);
		follower->lock = -1;
		return follower->path;
	}
	while (!take_next_part(follower)) {
		if (follower->recorder_has_ended)
			return false;
		wait_a_little(follower);
	}
	return true;
}

/* An input ends only at its features, and the recorder puts the size of its records into the header just
 * after. */
static struct error *check_end(struct follower *follower)
{
	const struct perf_stream *stream =
		perf_source_of(follower->input.session.source)->reader.streams.items;
	for (int tries = 0; tries < MOST_PAUSES_AT_END && !follower->recorder_has_ended; tries++) {
		uint64_t size = 0;
		if (file_read_at(&stream->file, DATA_SIZE_OFFSET, &size, sizeof(size)) && size &&
		    stream->stored.offset >= stream->start + size)
			return NULL;
		wait_a_little(follower);
	}
	return follower->recorder_has_ended
	               ? NULL
	               : error_new(follower->path, "reading it has stopped before its end");
}

bool follower_open_next(struct follower *follower, struct error **error)
{
	*error = follower->path ? check_end(follower) : NULL;
	follower_close(follower);
	if (*error || !find_next(follower) ||
	    (*error = input_open(&follower->input, follower->path, follower->options)))
		return false;
	struct session *session = &follower->input.session;
	struct perf_reader *reader = &perf_source_of(session->source)->reader;
	the_follower = follower;
	reader->tried_ahead = true; /* its thread would catch up behind the resolver's back */
	reader->streams.items->stored.fill = read_or_wait;
	session->resolver.stored.reader.packed.limit = UINT64_MAX;
	return true;
}

void follower_close(struct follower *follower)
{
	if (!follower->path)
		return;
	input_close(&follower->input);
	close_indirect(&follower->lock);
	free(follower->path);
	follower->path = NULL;
}
