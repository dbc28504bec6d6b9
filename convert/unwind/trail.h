/* What one walk of a thread's stack did: each step's registers, and the words that it read. Successive
 * samples of a thread share most of their stack, and a step is a function of those inputs and of the
 * process's code. So a later walk that arrives at the same registers, with all further words unchanged, takes
 * the remaining frames from the trail. A zeroed trail is empty. */
#pragma once

#include "convert/unwind/walk.h"

/* All that a stepper is given, besides memory. */
struct step_inputs {
	struct registers registers;
	uint64_t callee_address, foreign_frame_pointer;
	const struct gap *gap;
	bool was_interrupted, is_approximate;
};

struct trail_step {
	struct step_inputs inputs;
	struct physical_frame frame;
	size_t reads_end;   /* its reads follow those of the step before it in the list */
	bool is_repeatable; /* nothing but its inputs and its reads has decided it */
};

/* A read that failed, or was not of one word, has the address 0. No later walk finds that unchanged. */
struct trail_read {
	uint64_t address, value;
};

struct trail_part {
	VECTOR(struct trail_step) steps;
	VECTOR(struct trail_read) reads;
};

struct trail {
	struct trail_part whole;   /* of the latest walk that reached the root, outermost first */
	struct trail_part fresh;   /* of the present walk, innermost first */
	size_t usable;             /* how many of the outermost steps the present walk may still join */
	uint64_t generation, time; /* of the process, at that walk */
};

/* Finds out how much of the trail holds for a new walk. */
void trail_begin(struct trail *trail, const struct process *process, const struct memory *stack);
/* If the trail has a step with these inputs, appends its frame and all further ones to `stack`. The walk is
 * then over. `depth` is that of the first. */
bool trail_join(struct trail *trail, const struct step_inputs *inputs, uint32_t depth,
                struct physical_stack *stack);
/* For a walk that has reached the root, by joining or by itself. */
void trail_end(struct trail *trail, const struct process *process, bool has_joined);
void trail_free(struct trail *trail);

static inline size_t trail_first_read(const struct trail_part *part, size_t step)
{
	return step ? part->steps.items[step - 1].reads_end : 0;
}
