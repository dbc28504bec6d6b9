/* Cuts a stream of samples into a profile for each window of time and each event, within the servers' default
 * limits, and hands those to an outbox. */
#pragma once

#include "convert/record/push/outbox.h"

struct gathering {
	uint64_t event;        /* a hash of its name, since each input numbers its strings anew */
	struct int_map series; /* hashes of its samples' labels, in all windows so far */
	struct profile profile;
	size_t size;    /* at least that of its encoding */
	unsigned parts; /* of this window, that have been sent because they were full */
};

/* Set the first four, and zero the rest. */
struct windows {
	struct outbox *outbox;
	struct input *input;    /* NULL between two */
	uint64_t start, length; /* of the present window, by clock_now */

	VECTOR(struct gathering) gatherings;
	VECTOR(struct sample_label) labels; /* of the sample that is being added */
};

/* A sample of a window that has ended goes into the present one. */
void windows_add(struct windows *windows, const struct sample *sample);
/* Call before closing the input. A window may go on in the next. */
void windows_end_input(struct windows *windows);
/* Ends the windows that are over by then. */
void windows_advance(struct windows *windows, uint64_t time);
/* Ends the present window early. */
void windows_flush(struct windows *windows, uint64_t time);
void windows_free(struct windows *windows);
