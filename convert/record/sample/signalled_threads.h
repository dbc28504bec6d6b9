/* Perf events that also send a signal to the thread that they sample, so that its agent can copy the
 * runtime's side stack at the same instant.
 *
 * An event's descriptor can signal only one thread, so each thread gets events of its own, which are not
 * inherited. They sample user code alone, since a signal sent from within the kernel would interrupt the
 * system call. While a thread has them, the ordinary event's samples of that thread are dropped as
 * duplicates.
 *
 * A short thread would end before its events were opened. So if the agent has timers, those sample each
 * thread until it has run for a while. */
#pragma once

#include "convert/record/sample/ledger.h"
#include "convert/record/sample/thread_events.h"

struct signalled_thread;

/* A zeroed struct has no events. */
struct signalled_threads {
	struct perf_event_attr attr;
	const struct rings *rings;
	const struct ledger *ledger;
	struct int_map processes; /* to when each was added */
	struct int_map threads;   /* to their struct signalled_thread */
	uint64_t lost_by_ended;
	int failure; /* the errno with which a thread's events could not be opened, or 0 */
};

void signalled_init(struct signalled_threads *signalled, const struct perf_event_attr *ordinary,
                    const struct rings *rings, const struct ledger *ledger);
/* Signals the process's present threads, and those that signalled_note_fork reports later. `time` is when its
 * agent became ready for signals. */
void signalled_add_process(struct signalled_threads *signalled, int32_t pid, uint64_t time);
/* Signals one thread of any process whose agent is ready for that. */
void signalled_add_thread(struct signalled_threads *signalled, int32_t pid, int32_t tid);
/* No signal is sent after this. */
void signalled_remove_process(struct signalled_threads *signalled, int32_t pid);
void signalled_note_fork(struct signalled_threads *signalled, const struct task *task);
void signalled_note_exit(struct signalled_threads *signalled, int32_t tid);
/* True if the thread had signalling events at that time. */
bool signalled_at(const struct signalled_threads *signalled, int32_t tid, uint64_t time);
/* True if the process was added, and its timers sample its young threads. */
bool signalled_has_timers(const struct signalled_threads *signalled, int32_t pid);
/* True if the sample is from a signalling event. */
bool signalled_own(const struct signalled_threads *signalled, const struct perf_sample *sample);
/* True if the sample is a duplicate, since a signalling event or a timer was sampling its thread. */
bool signalled_supersede(const struct signalled_threads *signalled, const struct perf_sample *sample);
/* Call after each pass over the rings. */
void signalled_update(struct signalled_threads *signalled);
/* How many samples of these events were lost because a ring was full. */
uint64_t signalled_lost(const struct signalled_threads *signalled);
/* Closes all events. Their samples that are still in the rings can still be recognised afterwards. */
void signalled_stop(struct signalled_threads *signalled);
void signalled_free(struct signalled_threads *signalled);
