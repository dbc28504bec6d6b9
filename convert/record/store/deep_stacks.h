/* A sample's copy ends after 64 KB. For a deeper stack, the rest is read from the process, a few milliseconds
 * after the sample. The thread has run on by then, so such a rest is used only if it has the return addresses
 * of the copy's last frames and leads to the root, and its frames are marked as approximate. A zeroed struct
 * knows no thread. */
#pragma once

#include "convert/resolve/sample_stack.h"

struct deep_stacks {
	struct int_map threads; /* those that have had a full copy */
	size_t size;            /* of all the rests that are held */
};

/* For a sample whose copy is full, as soon as it is known. */
void deep_stacks_note_sample(struct deep_stacks *deep, int32_t pid, int32_t tid, uint64_t sp,
                             size_t copy_size);
/* Reads the rests that those samples call for, and drops the ones from well before `horizon`, which is how
 * far unwinding has come. Returns true if it should be called again soon. */
bool deep_stacks_update(struct deep_stacks *deep, uint64_t horizon);
/* As sample_stack_read, with the rest that fits if the sample needs one. */
uint64_t deep_stacks_unwind(struct deep_stacks *deep, struct physical_stack *stack,
                            const struct raw_sample *sample, uint64_t time, struct sample_walker *walker);
void deep_stacks_note_exit(struct deep_stacks *deep, int32_t tid);
void deep_stacks_free(struct deep_stacks *deep);
