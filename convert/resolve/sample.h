/* One sample with its stack resolved: what every writer consumes. */
#pragma once

#include "convert/source/event.h"
#include "convert/symbol/frame.h"
#include "convert/unwind/walk.h"

struct sample_frame {
	uint32_t id;
	bool is_plumbing;                      /* set only where plumbing is marked rather than folded away */
	uint64_t address;                      /* the pc of its physical frame */
	const struct physical_frame *physical; /* NULL unless it comes from a recording */
};

/* What else is known of a sample, such as the request that it belongs to. Both are strings. */
struct sample_label {
	uint32_t key, value;
};

struct sample {
	int32_t pid, tid, cpu;  /* -1 if not recorded */
	uint32_t thread, event; /* strings, which may be 0; the event is in its input's list */
	uint64_t time, weight;  /* 0 if not known */
	uint64_t count;    /* a line of folded stacks stands for many samples, and anything else for one */
	bool is_accounted; /* its weight comes from the kernel's accounting, so chance has no part in it */
	enum walk_end end;
	enum wait_kind wait;
	/* For allocations: how many objects the sample stands for, which need not be whole, and their type.
	 */
	double objects;
	uint32_t type;                      /* a string, which may be 0 */
	VECTOR(struct sample_frame) frames; /* leaf first */
	VECTOR(struct sample_label) labels;
};
