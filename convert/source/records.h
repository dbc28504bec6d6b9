/* What happened during a recording, in terms that belong to no file format. The layers that follow know only
 * these records. A record borrows everything that it points to from its source. */
#pragma once

#include "common/base/cursor.h"
#include "convert/arch/architecture.h"
#include "convert/read/mapped_region.h"
#include "convert/read/perf/stack_marks.h"
#include "convert/read/task.h"
#include "convert/source/event.h"
#include "convert/source/wait_records.h"

/* How an event's samples describe waits. */
enum wait_encoding {
	WAITS_NONE,
	WAITS_IN_SLOTS, /* these two as in wait_records.h */
	WAITS_RUNNING_STACKS,
	WAITS_AT_SWITCHES, /* each is a stack, and switch records tell for how long */
	WAITS_BY_BPF,      /* these two are of `perf record --off-cpu` */
	WAITS_BY_BPF_AS_RAW_DATA,
};

/* An event as its source knows it. It never changes, and must outlive the resolver. */
struct sampled_event {
	const char *name;
	enum event_kind kind;
	uint32_t stack_copy_size; /* how much of the stack each sample was to copy */
	enum wait_encoding waits;
};

enum address_kind {
	ADDRESS_USER,
	ADDRESS_KERNEL,
	ADDRESS_FOREIGN, /* a guest's or a hypervisor's, which means nothing in this machine's tables */
	ADDRESS_MARK,    /* one of stack_marks.h */
};

struct chain_entry {
	uint64_t address;
	enum address_kind kind;
	bool is_caller; /* it is a return address, and not where the code was interrupted */
};

enum { ALLOCATION_PARTS_OF_OBJECT = 1 << 16 };

/* A sample before its stack is unwound and named. */
struct raw_sample {
	const struct sampled_event *event;
	int32_t pid, tid, cpu; /* -1 if not recorded */
	uint64_t weight;
	bool is_malformed;      /* some of its fields were unreadable, and are empty */
	struct chain_entry top; /* its address is 0 if not recorded */
	/* What else its event stores. For an allocation: u64 id, u64 objects in ALLOCATION_PARTS_OF_OBJECT,
	 * and the type as a string. */
	struct cursor fields;
	struct wait_fields wait; /* for EVENT_OFF_CPU */
	bool is_unsignalled;     /* so an agent's record with its registers is that of a later sample */

	/* The frames that the sampler found by itself, leaf first. */
	bool has_callchain; /* the sampler tried, though it may have found none */
	const struct chain_entry *callchain;
	size_t callchain_length;

	/* What unwinding starts from: the user registers, and a copy of the stack from the stack pointer up.
	 */
	const struct architecture *architecture; /* NULL if there are no registers to unwind from */
	struct registers registers;
	const uint8_t *stack;
	size_t stack_size;
	bool stack_is_full; /* else the copy stops at the stack's end, or at a page that was not in memory */
};

/* True if it has a label in place of a stack. */
static inline bool is_unsampled(const struct raw_sample *sample)
{
	return sample->callchain_length == 1 && sample->callchain->kind == ADDRESS_MARK &&
	       stack_mark_at(sample->callchain->address) >= MARK_UNSAMPLED;
}

/* True if a virtual thread's carrier may have described itself at this sample. */
static inline bool may_have_own_note(const struct raw_sample *sample)
{
	return !sample->is_unsignalled && sample->event->kind != EVENT_OFF_CPU;
}

/* Makes it a wait whose stack is in a slot. It has a label, for the case that the slot is empty. */
static inline void raw_sample_make_wait(struct raw_sample *sample, struct wait_fields wait)
{
	static const struct chain_entry label = {FIRST_MARK_ADDRESS + MARK_UNSAMPLED, ADDRESS_MARK};
	*sample = (struct raw_sample){sample->event,        sample->pid,           sample->tid,
	                              sample->cpu,          sample->weight,        sample->is_malformed,
	                              .wait = wait,         .has_callchain = true, .callchain = &label,
	                              .callchain_length = 1};
}

/* A time in which a thread ran on and off. Before and after it, the thread was idle. */
struct summed_switches {
	int32_t tid;
	uint64_t start, end, idle;
	bool has_ended; /* and so is not idle afterwards */
};

enum record_kind {
	RECORD_OTHER, /* it only shows that the recording was still running at its time */
	RECORD_SAMPLE,
	/* These have a `mapping`. */
	RECORD_MAPPING,
	RECORD_KERNEL_MAPPING,
	/* These have a `task`. */
	RECORD_FORK,          /* a new thread or process */
	RECORD_EXISTING_TASK, /* one that is older than the recording, and inherits nothing: its mappings
	                         follow */
	RECORD_NAME,
	RECORD_EXEC, /* which also gives the new name */
	RECORD_EXIT,
	RECORD_SWITCH_IN,
	RECORD_SWITCH_OUT,
	RECORD_SUMMED_SWITCHES, /* which has `switches` */
	/* These have a count, `lost`. A source may report the same loss both ways. */
	RECORD_LOST_RECORDS,
	RECORD_LOST_SAMPLES,
};

struct source_record {
	enum record_kind kind;
	uint64_t time; /* 0 if it has none */
	union {
		struct raw_sample sample;
		struct mapped_region mapping;
		struct task task;
		struct summed_switches switches;
		uint64_t lost;
	};
};
