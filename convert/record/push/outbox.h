/* The requests that wait to be sent, and a thread that sends them in order. It tries again, with backoff,
 * where the protocols allow that. The queue is bounded in bytes and in age: the oldest request is dropped
 * first. An outbox must not be moved. */
#pragma once

#include <pthread.h>

#include "convert/record/push/destination.h"

/* Shows a line to the user. It may be called from any thread. */
typedef void push_reporter(const char *format, ...) PRINTF_LIKE(1);

struct letter {
	struct buffer body;
	uint64_t time; /* when it was added */
};

struct outbox {
	const struct destination *destination;
	push_reporter *report;
	pthread_t thread;
	_Atomic uint64_t deadline; /* UINT64_MAX until it is closed */

	pthread_mutex_t lock; /* of the next four */
	pthread_cond_t has_changed;
	VECTOR(struct letter) letters;
	size_t size;
	uint64_t sent, dropped;

	char *last_failure; /* that was reported, while the failures last */
};

void outbox_open(struct outbox *outbox, const struct destination *destination, push_reporter *report);
/* Takes the body over. */
void outbox_add(struct outbox *outbox, struct buffer body);
/* Goes on sending for a few seconds at most, and reports the counts. */
void outbox_close(struct outbox *outbox);
