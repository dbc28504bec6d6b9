/* The events that a recording samples, as the kernel and perf.data describe them. */
#pragma once

#include <linux/perf_event.h>
#include <stdbool.h>
#include <sys/types.h>

#include "common/base/error.h"
#include "common/base/vector.h"
#include "convert/source/event.h"

#define DEFAULT_EVENT "cpu-clock"
/* It has no samples, and only records threads and mappings. */
#define TRACKING_EVENT "dummy"

enum { DEFAULT_FREQUENCY = 199, EVENT_NAME_SIZE = 32 };
/* The id in a record that is no sample. Readers take it for the first event's. */
enum { ANY_EVENT = 0 };

/* All have the same fields in their records, so that one reader and one writer serve. */
struct recorded_event {
	char name[EVENT_NAME_SIZE];
	enum event_kind kind;
	struct perf_event_attr attr;
	uint64_t id; /* in its samples: its place in the recording's list, from 1 */
};

struct recorded_events {
	struct recorded_event *items;
	size_t count, capacity;
};

/* `name` is one of perf's, and may end in :u or :k. */
struct error *event_describe(struct perf_event_attr *attr, const char *name, uint64_t frequency);
/* True if the agents' timers can take the place of the event. */
bool event_suits_timers(const struct perf_event_attr *attr);
/* True if the event samples CPU time, and excludes neither user code nor the kernel. */
bool event_is_all_cpu_time(const struct perf_event_attr *attr);
/* True if it can only happen in the kernel's own code, as a context switch does. */
bool event_is_in_kernel(const struct perf_event_attr *attr);
/* For CPU time: the nanoseconds from one sample to the next. */
uint64_t event_period(const struct perf_event_attr *attr);
/* These split an event in two: one that only records mappings, threads and context switches, and one that
 * only samples. */
struct perf_event_attr event_for_tracking(const struct perf_event_attr *attr);
struct perf_event_attr event_without_tracking(const struct perf_event_attr *attr);
/* Tries the event on a process, or with 0 on ourselves. Sets errno if it fails. */
bool event_is_accepted(const struct perf_event_attr *attr, pid_t pid);
/* Has an event send SAMPLE_SIGNAL to a thread with each sample. Sets errno if it fails. */
bool event_send_signals(int event, pid_t tid);
/* Returns a descriptor, or -1 and sets errno. */
int perf_event_open(const struct perf_event_attr *attr, pid_t tid, int cpu);
