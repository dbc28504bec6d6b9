/* A sample's copy ends after 64 KB. The rest of a deeper stack comes from one of two places.
 *
 * Once a thread is known to be deep, its agent copies the rest at the instant of each sample (deep_copies.h).
 * Until then, and without an agent, it is read from the process a few milliseconds later. The thread has run
 * on by then, so a rest of another instant is used only if it has the return addresses of the copy's last
 * frames and leads to the root, and its frames are marked as approximate.
 *
 * A zeroed struct knows no thread. */
#pragma once

#include "convert/record/store/deep_agents.h"

struct deep_stacks {
	struct int_map threads; /* those whose stack has gone on past a copy */
	struct int_map agents;  /* by process: its struct spools */
	size_t size;            /* of all the rests that are held */
};

/* With NULL, takes the agent's last copies and forgets it. */
void deep_stacks_set_agent(struct deep_stacks *deep, int32_t pid, struct spools *spools);
/* For a sample whose copy is full, as soon as it is known. */
void deep_stacks_note_sample(struct deep_stacks *deep, const struct raw_sample *sample, uint64_t time);
/* For a sample that follows, of a thread that stood still while all of its stack was read. */
void deep_stacks_add_whole(struct deep_stacks *deep, const struct task *task, uint64_t time,
                           struct stack_rest whole);
/* Gives each thread once, when its agent is ready to copy its stack at a signal. */
bool deep_stacks_take_thread(struct deep_stacks *deep, struct task *task);
/* Gathers the rests that the samples call for, and drops the ones from well before `horizon`, which is how
 * far unwinding has come. Returns true if it should be called again soon. */
bool deep_stacks_update(struct deep_stacks *deep, uint64_t horizon);
/* As sample_stack_read, with the rest that fits if the sample needs one. */
uint64_t deep_stacks_unwind(struct deep_stacks *deep, struct physical_stack *stack,
                            const struct raw_sample *sample, uint64_t time, struct sample_walker *walker);
void deep_stacks_note_exit(struct deep_stacks *deep, int32_t tid);
void deep_stacks_free(struct deep_stacks *deep);
