/* The threads of a process that is sampled from outside: which of them use a processor now, how much CPU time
 * a sample of each stands for, and how each may be stopped. It only reads /proc. Set the pid, and leave the
 * rest zeroed. */
#pragma once

#include "convert/read/proc.h"
#include "convert/record/sample/waits/thread_probe.h"

struct outside_thread {
	struct thread_probe probe;
	int32_t own_tid;         /* in its process's pid namespace */
	uint64_t thread_pointer; /* 0 until it is known */
	char name[PROC_NAME_SIZE];
	uint64_t first_seen;
	struct thread_counters counters; /* at the latest look */
	uint64_t preempted_at;           /* as the latest look was told */
	uint64_t sampled_time;           /* how much of its CPU time its samples stand for */
	uint64_t fair_time;              /* its CPU time when it was last found running */
	uint64_t blocks, preemptions;
	bool was_running, was_runnable, was_seen_blocked;
	uint64_t delicate_until; /* a stop may cut short the calls in which it waits */
	bool is_asked_to_stop;
	uint64_t turns_at_stop; /* its count of turns on a processor when it was last stopped */
	uint64_t name_hash;     /* of what the journal calls it, or 0 */
};

struct busy_threads {
	int32_t pid;
	struct int_map by_tid, by_own_tid;
	bool must_list;
	bool has_new_threads; /* for the caller to reset */
};

enum stop_method {
	STOP_NOT, /* it is not running */
	STOP_AT_ONCE,
	STOP_IN_USER_CODE,
};

/* Finds the threads that have started or ended. False once there are none. */
bool busy_threads_update(struct busy_threads *threads);
/* Looks at a thread, once in each interval. `preempted_at` is when our waking may have taken its processor,
 * or 0 if it has not. */
enum stop_method busy_threads_look(struct busy_threads *threads, struct outside_thread *thread,
                                   uint64_t interval, uint64_t preempted_at);
/* Call while it is stopped. Returns the CPU time that a sample of it now stands for, or 0 if it is to have
 * none. */
uint64_t outside_thread_take_weight(struct outside_thread *thread, bool in_kernel, uint64_t interval);
/* NULL if there is no such thread. */
struct outside_thread *busy_threads_find_own(struct busy_threads *threads, int32_t own_tid);
