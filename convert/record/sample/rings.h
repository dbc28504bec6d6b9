/* The kernel's ring buffers, one for each processor that is online, into which all of a recording's events
 * write. */
#pragma once

#include <linux/perf_event.h>
#include <sys/types.h>

#include "common/base/buffer.h"
#include "common/base/vector.h"

struct ring {
	int cpu;
	int fd; /* an event on ourselves that counts nothing, so it outlives every sampled thread */
	struct perf_event_mmap_page *page;
};

/* Zeroed rings are closed. */
struct rings {
	struct ring *items;
	size_t count, capacity;
	size_t data_size; /* of each */
	struct buffer unwrapped;
	int alarm; /* a timer's descriptor, or -1 */
	/* If set, it lets another reader peek at a ring's records before their room is given back. */
	void (*before_drain)(void *other_reader, size_t ring);
	void *other_reader;
};

/* `ring` is an index. */
typedef void ring_consumer(void *context, size_t ring, const struct perf_event_header *record);

/* Maps the rings, as large as the sampling rate needs or as the limit on locked memory allows. Sets errno if
 * it fails. */
bool rings_open(struct rings *rings, uint64_t frequency);
/* Passes each new record to `consume`. Returns true if a ring was full, and so has most likely lost
 * records. */
bool rings_drain(struct rings *rings, ring_consumer *consume, void *context);
/* Sets the alarm to when a ring may be due for draining, if each processor takes a sample at that interval.
 * False if that is too soon to be worth it. */
bool rings_set_alarm(const struct rings *rings, uint64_t interval);
/* For the other reader, on any thread: where the ring's records end, and some bytes from a position before
 * that. */
uint64_t rings_head(const struct rings *rings, size_t ring);
void rings_peek(const struct rings *rings, size_t ring, uint64_t position, void *target, size_t size);
void rings_close(struct rings *rings);
