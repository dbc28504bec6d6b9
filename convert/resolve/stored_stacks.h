/* Reads the stacks that the recorder has unwound (stack_format.h), and ties their frames to the code and the
 * methods in the recording's dumps and journals. */
#pragma once

#include "convert/io/zstd_reader.h"
#include "convert/unwind/walk.h"

struct stored_owner;
struct stored_frame;

/* A zeroed struct has no stacks. It must not be moved while it is open. */
struct stored_stacks {
	struct zstd_reader reader;
	bool is_open;
	struct warnings *warnings;
	VECTOR(struct stored_owner) owners;
	VECTOR(struct gap *) labels; /* of all files, since others know them by their address */
	VECTOR(struct stored_frame) frames;
	struct int_map threads; /* to the frames of each one's latest stack */
};

/* What a stack says besides its frames. */
struct stored_walk {
	bool was_unwound, copy_was_full;
};

/* Takes the place of any earlier file. Leaves them closed if the file is missing. One of another recording
 * gets a warning. */
void stored_stacks_open(struct stored_stacks *stacks, const struct origin *origin);
/* Appends the next sample's user frames, and sets the stack's end. `machine_only` leaves out side frames, in
 * favour of those that they replace. Returns false if there are no more stacks. */
bool stored_stacks_next(struct stored_stacks *stacks, struct process *process, int32_t tid, bool machine_only,
                        struct physical_stack *stack, struct stored_walk *walk);
void stored_stacks_note_exit(struct stored_stacks *stacks, int32_t tid);
void stored_stacks_free(struct stored_stacks *stacks);
