#include "convert/record/push/follower.h"

#include <poll.h>
#include <unistd.h>

#include "convert/source/perf_source.h"

enum { PAUSE_MS = 250 };

/* A window has no room for a context, and a process follows one recording. */
static struct follower *the_follower;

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
		follower->recorder_has_ended =
			poll(&(struct pollfd){follower->recorder, POLLIN}, 1, PAUSE_MS) > 0;
	}
}

struct error *follower_open(struct follower *follower, const char *folder,
                            const struct input_options *options)
{
	struct error *error = input_open(&follower->input, folder, options);
	if (error)
		return error;
	struct session *session = &follower->input.session;
	struct perf_reader *reader = &perf_source_of(session->source)->reader;
	the_follower = follower;
	reader->tried_ahead = true; /* its thread would catch up behind the resolver's back */
	reader->streams.items->stored.fill = read_or_wait;
	session->resolver.stored.reader.packed.limit = UINT64_MAX;
	return NULL;
}
