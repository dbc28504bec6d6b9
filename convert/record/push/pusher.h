/* Pushes a recording to a server while it is being made. A child process follows the recorder's folder, names
 * the frames and sends the profiles, so that neither reading symbols nor a server ever holds up sampling. */
#pragma once

#include "convert/record/push/outbox.h"

struct pusher {
	/* Set these first. */
	struct destination destination;
	uint64_t start, window_length; /* by clock_now */
	bool has_parts, sends_live_objects;
	push_reporter *report;

	pid_t child; /* 0 until it has started */
	int pipe;
};

struct error *pusher_start(struct pusher *pusher, const char *folder);
/* Call once the recording is complete. Waits until the last window has been sent, or given up. */
void pusher_finish(struct pusher *pusher);
