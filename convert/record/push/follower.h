/* Reads a recording while the recorder writes it, as `tail -f` does. At the end of what is there, the input
 * waits for more. Each part of a recording in parts is an input of its own, so that memory stays flat. A
 * follower must not be moved. */
#pragma once

#include "convert/profile/input.h"

/* Set the first six, and zero the rest. */
struct follower {
	const char *folder;
	bool has_parts;
	const struct input_options *options;
	int recorder; /* a pipe, which the recorder closes when it has written all */
	/* Called a few times a second while the input has nothing to read. */
	void (*on_pause)(void *context);
	void *context;

	struct input input;
	char *path;                  /* of the input */
	unsigned part, missed_parts; /* the latter were deleted before they were read */
	int lock;                    /* of the part, if `path` is set */
	bool recorder_has_ended;
};

/* Closes the input, waits for the next, and opens it. False at the recording's end, or if `*error` is set. */
bool follower_open_next(struct follower *follower, struct error **error);
void follower_close(struct follower *follower);
