/* One thread whose waits are recorded: a look at it, and the samples that follow from that. */
#pragma once

#include "common/base/clock.h"
#include "common/control/sample_pool.h"
#include "convert/record/sample/waits/agent_line.h"
#include "convert/record/sample/waits/switch_log.h"
#include "convert/record/sample/waits/wait_account.h"

/* A sample of either role of wait_records.h. */
struct wait_sample {
	int32_t pid, tid;
	uint64_t time, weight;
	struct wait_fields fields;
	char thread_name[SAMPLE_THREAD_NAME_SIZE]; /* may be empty */
	struct blocked_place place;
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
	uint64_t cost; /* of its work so far, by the figures below */
	uint64_t latest_unseen_wait;
	struct wait_samples samples;
	struct booked_waits booked;
	VECTOR(uint8_t) stack; /* room for a copy */
};

/* In CPU time, with what each causes in the agent and in the rest of the recorder. */
#define COST_OF_LOOK (3 * MICROSECOND)
#define COST_OF_STATUS (20 * MICROSECOND)
#define COST_OF_COPY (40 * MICROSECOND)
#define COST_OF_KILOBYTE (MICROSECOND / 4)
#define COST_OF_SIDE_STACK (40 * MICROSECOND)
#define COST_OF_QUESTION (2 * MICROSECOND)

struct watched_process {
	int32_t pid;
	struct agent_line agent;
	VECTOR(struct watched_thread *) threads;
	bool is_active; /* one of its threads may have run in this tick */
	/* Without switches: the CPU time that looks have found. More than that shows that another thread has
	 * run. */
	uint64_t known_cpu_time;
	uint64_t clock_read_at, clock_was_read_at; /* in this tick or before, and before this tick */
	bool is_new, is_released;
};

/* What a thread's switches have shown since its last news. */
struct switch_tally {
	enum switch_kind state; /* by the latest; SWITCH_LOSS if some are missing */
	uint64_t latest, first, woke;
	uint64_t turns, blocks, cpu_time, missed;
};

struct look {
	uint64_t time; /* 0 if there is none */
	bool has_ended;
	struct thread_counters counters;
	bool has_status, is_blocked, is_running;
	char name[SAMPLE_THREAD_NAME_SIZE]; /* empty unless it has been read */
	uint64_t blocks, preemptions;       /* since the thread began */
	struct blocked_place place;
	enum blocked_state state;
	void *stack; /* NULL unless it has been copied */
	size_t stack_size;
};

struct watched_thread {
	struct watched_process *process;
	size_t index; /* among its process's threads */
	struct thread_probe probe;
	int32_t own_tid; /* in its process's pid namespace; 0 until it has been seen blocked */
	bool has_account, is_agent, is_due, has_ended;
	bool wants_new_stack;
	struct held_stack agents_stack; /* an agent's own thread wakes often, and always waits at one place */
	bool may_get_global_lock;       /* its present wait can turn into one for that */
	unsigned quiet_ticks;
	uint64_t stack_end; /* as its latest copy has found it */
	uint64_t looked_at; /* before the present look */
	struct switch_tally switches;
	struct look look, last_status; /* the latest look that has read it */
	struct wait_account account;
};

/* Reading a process's CPU clock takes time in proportion to its threads. */
static inline uint64_t watched_process_clock_interval(const struct watched_process *process)
{
	return process->threads.count * 40 * MICROSECOND;
}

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
