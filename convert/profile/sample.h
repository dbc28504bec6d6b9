/* One sample with its stack resolved: what every writer consumes. */
#pragma once

#include "convert/symbol/frame.h"
#include "convert/unwind/walk.h"

struct sample_frame {
	uint32_t id;
	uint64_t address; /* the pc of its physical frame */
};

struct sample {
	int32_t pid, tid, cpu;  /* -1 if not recorded */
	uint32_t thread, event; /* strings; the thread's may be 0 */
	uint64_t time, weight;
	enum walk_end end;
	VECTOR(struct sample_frame) frames; /* leaf first */
};

extern const char *const walk_end_names[END_COUNT];
