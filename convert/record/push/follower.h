/* Reads a recording while the recorder writes it, as `tail -f` does. At the end of what is there, the input
 * waits for more. A follower must not be moved. */
#pragma once

#include "convert/profile/input.h"

struct follower {
	struct input input;
	int recorder; /* a pipe, which the recorder closes when it has written all */
	/* Called a few times a second while there is nothing to read. */
	void (*on_pause)(void *context);
	void *context;
	bool recorder_has_ended;
};

/* Set the other members first. Close the input whether or not this succeeds. */
struct error *follower_open(struct follower *follower, const char *folder,
                            const struct input_options *options);
