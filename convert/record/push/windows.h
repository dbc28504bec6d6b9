/* Cuts a stream of samples into a profile for each window of time and each event, within the servers' default
 * limits, and hands those to an outbox. */
#pragma once

#include "convert/record/push/outbox.h"

struct gathering {
	uint32_t event; /* a string of the input */
	struct profile profile;
	size_t size;    /* at least that of its encoding */
	unsigned parts; /* of this window, that have been sent because they were full */
};

/* What a sample's labels come from. */
struct series {
	uint32_t event, thread, wait, type;
};

/* Set the first four, and zero the rest. */
struct windows {
	struct outbox *outbox;
	struct input *input;
	uint64_t start, length; /* of the present window, by clock_now */

	VECTOR(struct gathering) gatherings;
	VECTOR(struct series) series;
};

/* A sample of a window that has ended goes into the present one. */
void windows_add(struct windows *windows, const struct sample *sample);
/* Ends the windows that are over by then. */
void windows_advance(struct windows *windows, uint64_t time);
/* Ends the present window early, and frees all. */
void windows_finish(struct windows *windows, uint64_t time);
