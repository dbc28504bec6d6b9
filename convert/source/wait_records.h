/* How `jitstack record` stores waits in a perf.data. The numbers here are stored: never reuse one.
 *
 * A wait's stack is copied as it begins, and its length is known only at its end, so each is a sample of its
 * own. The first kind puts a stack into one of its thread's slots. The second has a weight, and names the
 * slot that holds its stack. Both have a `struct wait_fields` as their raw data. */
#pragma once

#include "common/base/buffer.h"
#include "common/base/cursor.h"

#define OFF_CPU_EVENT "off-cpu"
/* The name of a cpu-clock event that is sampled only to fill SLOT_RUNNING. */
#define RUNNING_STACKS_EVENT "off-cpu:running"

enum stack_slot {
	SLOT_FIRST = 0,
	SLOT_SECOND = 1,
	SLOT_RUNNING = 2, /* each sample of CPU time fills it */
	SLOT_NONE = 3,
	SLOT_OWN, /* never stored: the wait has frames of its own */
};

enum wait_flag {
	WAIT_FIELDS_ARE_OF_STACK = 1 << 0,
	WAIT_STACK_IS_BORROWED = 1 << 1, /* from another moment of the thread's */
	WAIT_IS_FOR_PROCESSOR = 1 << 2,
	WAIT_IS_FOR_GLOBAL_LOCK = 1 << 3,
	WAIT_THREAD_HAS_ENDED = 1 << 4, /* it is no wait, and only frees the slots */
};

/* What kind of system call a thread is blocked in. */
enum blocking_call {
	CALL_UNKNOWN = 0,
	CALL_FUTEX = 1,
	CALL_SLEEP = 2,
	CALL_POLL = 3,
	CALL_ACCEPT = 4,
	CALL_IO = 5,   /* also a page fault */
	CALL_LOCK = 6, /* of a file or a semaphore */
	CALL_SIGNAL = 7,
	CALL_OTHER = 8,
	CALL_TIMED_FUTEX = 9,
	CALL_COUNT,
};

struct wait_fields {
	uint64_t start; /* of a wait */
	uint8_t slot, flags;
	uint8_t call; /* of a stack */
};

static inline bool is_futex(enum blocking_call call)
{
	return call == CALL_FUTEX || call == CALL_TIMED_FUTEX;
}

static inline void wait_fields_put(struct buffer *out, const struct wait_fields *fields)
{
	buffer_put_u64(out, fields->start);
	buffer_put(out, (uint8_t[]){fields->slot, fields->flags, fields->call}, 3);
}

/* A slot or a call that is out of range becomes none. */
static inline struct wait_fields wait_fields_read(struct cursor raw)
{
	struct wait_fields fields = {cursor_u64(&raw)};
	fields.slot = cursor_u8(&raw);
	fields.flags = cursor_u8(&raw);
	fields.call = cursor_u8(&raw);
	fields.slot = fields.slot < SLOT_NONE && !raw.failed ? fields.slot : SLOT_NONE;
	fields.call = fields.call < CALL_COUNT ? fields.call : CALL_UNKNOWN;
	return fields;
}
