/* Collects the garbage in the files of an agent that is still running, and in their index. What stays is what
 * a later sample may need. Sweep only between two parts of a recording, when no cache has a pointer to any
 * code or method. */
#pragma once

#include "convert/record/store/census.h"
#include "convert/space/space.h"
#include "convert/unwind/walk.h"

/* The frames that outlast a part. They keep their code, methods and modules. */
struct held_frames {
	struct physical_frame **items;
	size_t count, capacity;
};

struct sweep {
	struct space *space;
	struct process *process; /* whose agent it is; it has been advanced past `time` */
	struct code_source *source;
	const struct census *census;
	const struct held_frames *held;
	uint64_t time;      /* no sample from before it is left to unwind */
	uint64_t forgot_at; /* see struct spools; 0 if the agent has not forgotten yet */
};

/* Call both, in this order. Each sets errno if it cannot write, and the source is then of no use. */
bool sweep_dump(const struct sweep *sweep);
bool sweep_journal(const struct sweep *sweep);
