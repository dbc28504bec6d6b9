/* One thread whose waits are recorded: a look at it, and the samples that follow from that. */
#pragma once

#include "common/control/sample_pool.h"
#include "convert/record/sample/waits/agent_line.h"
#include "convert/record/sample/waits/switch_log.h"
#include "convert/record/sample/waits/wait_account.h"

/* A sample of either role of wait_records.h. */
struct wait_sample {
	int32_t pid, tid;
	uint64_t time, weight;
	struct wait_fields fields;
	char thread_name[SAMPLE_THREAD_NAME_SIZE]; /* empty if switches are recorded, since names then are too
	                                            */
	uint64_t pc, sp;
	void *stack; /* which it owns */
	size_t stack_size;
};

struct wait_samples {
	struct wait_sample *items;
	size_t count, capacity;
};

/* What all looks of one tick share. */
struct tick {
	uint64_t interval; /* the usual time between two */
	uint64_t previous; /* when the one before began */
	bool has_switches; /* a switch_log tells of the threads */
	bool is_last;
	bool may_copy;
	size_t copies, questions;
	uint64_t latest_unseen_wait;
	struct wait_samples samples;
	struct booked_waits booked;
	uint8_t stack[SAMPLE_STACK_LIMIT];
};

struct watched_process {
	int32_t pid;
	struct agent_line agent;
	VECTOR(struct watched_thread *) threads;
	bool is_active; /* one of its threads may have run in this tick */
	/* Without switches: the CPU time that looks have found. More than that shows that another thread has
	 * run. */
	uint64_t known_cpu_time;
	bool is_new, is_released;
};

/* What a thread's switches have shown since its last news. */
struct switch_tally {
	enum switch_kind state; /* by the latest; SWITCH_LOSS if that is not known */
	uint64_t latest, first, woke;
	uint64_t turns, blocks, cpu_time, missed;
};

struct look {
	uint64_t time; /* 0 if there is none */
	bool has_ended;
	struct thread_counters counters;
	bool has_status, is_blocked, is_running;
	uint64_t blocks, preemptions; /* since the thread began */
	struct blocked_place place;
	enum blocked_state state;
	void *stack; /* NULL unless it has been copied */
	size_t stack_size;
};

struct watched_thread {
	struct watched_process *process;
	size_t index; /* among its process's threads */
	struct thread_probe probe;
	int32_t own_tid; /* in its process's pid namespace; 0 until it is needed */
	char name[SAMPLE_THREAD_NAME_SIZE];
	bool has_account, is_agent, is_due, has_ended;
	bool wants_new_stack;
	bool may_get_global_lock; /* its present wait can turn into one for that */
	unsigned quiet_ticks;
	struct switch_tally switches;
	struct look look, last_look;
	struct wait_account account;
};

/* Opens the account of a thread that begins at this time. */
void watched_thread_note_birth(struct watched_thread *thread, uint64_t time);
/* Takes the thread's next switch, or its exit. */
void watched_thread_note_switch(struct watched_thread *thread, const struct switch_event *event,
                                const struct tick *tick);
/* Reads the thread's counters, and copies its stack if it is in a wait that has none. */
void watched_thread_look(struct watched_thread *thread, struct tick *tick);
/* Makes the samples of the look, once the switches up to its time have been noted. Returns whether the next
 * tick must look again, even if there is no sign that the thread has run. */
bool watched_thread_settle(struct watched_thread *thread, struct tick *tick);
/* Books the wait that goes on up to now. */
void watched_thread_cut(struct watched_thread *thread, uint64_t now, struct tick *tick);
/* Since the last tick, the wait that goes on has become one for its runtime's global lock. */
void watched_thread_turn_to_global_lock(struct watched_thread *thread, uint64_t now, struct tick *tick);
struct blocked_question watched_thread_question(struct watched_thread *thread);
