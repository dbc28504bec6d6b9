/* The context switches, starts and ends of threads, read from the perf sampler's rings ahead of that sampler.
 * It drains them only now and then, and a wait must be looked at while it lasts.
 *
 * One thread may take the events while another drains the rings. A log must not be moved. */
#pragma once

#include <pthread.h>

#include "convert/record/sample/rings.h"

enum switch_kind { SWITCH_IN, SWITCH_BLOCKED, SWITCH_PREEMPTED, SWITCH_FORK, SWITCH_EXIT, SWITCH_LOSS };

struct switch_event {
	uint64_t time;
	int32_t pid, tid;
	enum switch_kind kind;
};

struct switch_events {
	struct switch_event *items;
	size_t count, capacity;
};

struct switch_log {
	struct rings *rings;
	pthread_mutex_t lock;
	VECTOR(uint64_t) positions; /* by ring: how far it has been read */
	struct switch_events events;
};

/* The rings must be new, and stay open until the log is closed. */
void switch_log_open(struct switch_log *log, struct rings *rings);
/* Moves the events so far to the end of `events`. Those of different processors are not in time order. */
void switch_log_take(struct switch_log *log, struct switch_events *events);
/* Safe on a zeroed log. */
void switch_log_close(struct switch_log *log);
