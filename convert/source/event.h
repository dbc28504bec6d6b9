/* What a profile's samples measure. Each input has a list of its events, and a sample names one of them. */
#pragma once

#include "common/base/intern.h"
#include "common/base/vector.h"

enum event_kind {
	EVENT_COUNTER, /* any event that is merely counted, such as page faults */
	EVENT_CPU_TIME,
	EVENT_OFF_CPU, /* a sample's time is the start of a wait */
	EVENT_WALL,    /* the two above as one; only a reader makes it */
	EVENT_ALLOC,
	EVENT_LIVE, /* allocations that are still alive at the end */
	EVENT_KIND_COUNT,
};

enum event_unit { UNIT_COUNT, UNIT_NANOSECONDS, UNIT_BYTES };

/* What a thread was waiting for. */
enum wait_kind {
	WAIT_NONE, /* the sample is not of a wait */
	WAIT_LOCK,
	WAIT_SLEEP,
	WAIT_IO,
	WAIT_GVL,
	WAIT_GC,
	WAIT_RUNNABLE, /* a processor */
	WAIT_IDLE,     /* work: it is a pool's worker or an event loop with nothing to do */
	WAIT_OTHER,
	WAIT_KIND_COUNT,
};

/* As JSON Lines has them. That of WAIT_NONE is empty. */
extern const char *const wait_kind_names[WAIT_KIND_COUNT];

struct event {
	uint32_t name; /* a string, which is 0 if the input names no event */
	enum event_kind kind;
	enum event_unit unit; /* of its samples' weights */
};

/* A zeroed list is empty. */
struct events {
	struct event *items;
	size_t count, capacity;
};

/* For a profile that was stored with its events' names alone. */
enum event_kind event_kind_by_name(const char *name);
/* What a total of its weights is of, such as "CPU time"; NULL for a counter. */
const char *event_kind_noun(enum event_kind kind);
/* As pprof has it. */
const char *event_unit_name(enum event_unit unit);

/* Does nothing if the list has an event of that name. */
void events_add(struct events *events, uint32_t name, enum event_kind kind);
/* An event that is not in the list is a counter. */
struct event events_find(const struct events *events, uint32_t name);
void events_free(struct events *events);
