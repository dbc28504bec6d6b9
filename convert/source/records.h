/* What happened during a recording, in terms that belong to no file format. The layers that follow know only
 * these records. A record borrows everything that it points to from its source. */
#pragma once

#include "common/base/cursor.h"
#include "convert/arch/architecture.h"
#include "convert/read/mapped_region.h"
#include "convert/read/task.h"
#include "convert/source/event.h"

/* An event as its source knows it. It never changes, and must outlive the resolver. */
struct sampled_event {
	const char *name;
	enum event_kind kind;
	uint32_t stack_copy_size; /* how much of the stack each sample was to copy */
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
		uint64_t lost;
	};
};
