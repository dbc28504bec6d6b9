/* Perf events on threads. A thread needs one for each processor, since each writes into that processor's
 * ring. A zeroed set is empty. */
#pragma once

#include "convert/record/sample/rings.h"

struct thread_event {
	int fd;
	uint64_t id; /* that its records carry */
};

struct thread_events {
	struct thread_event *items;
	size_t count, capacity;
	uint64_t lost_by_closed;
};

/* Opens the events of one thread. It is no failure if the thread has ended. Sets errno if it fails. */
bool thread_events_open(struct thread_events *events, const struct perf_event_attr *attr, int32_t tid,
                        const struct rings *rings);
bool thread_events_have(const struct thread_events *events, uint64_t id);
/* Changes the period, also for threads that inherit the events from now on. The current period starts
 * again. */
void thread_events_set_period(const struct thread_events *events, uint64_t period);
void thread_events_enable(const struct thread_events *events, bool enabled);
/* How many of their records were lost because a ring was full; always 0 before Linux 6.0. */
uint64_t thread_events_lost(const struct thread_events *events);
/* Closes those whose thread has ended, along with all that inherited them. */
void thread_events_close_ended(struct thread_events *events);
void thread_events_close(struct thread_events *events);
