/* Ruby's execution contexts in a snapshot, one for each thread and fiber, and the stacks in them. A zeroed
 * struct stands for a process with no Ruby, and finds none. */
#pragma once

#include "common/vm/cruby/cruby_frames.h"
#include "convert/space/vm/vm_file.h"
#include "convert/unwind/interleave.h"

struct ruby_contexts {
	struct snapshot_memory *memory; /* NULL if there is no Ruby that we can read */
	struct cruby vm;
	uint64_t eval_main, slot;
	VECTOR(uint64_t) found; /* by the search */
	bool searched;
	struct intern_table function_keys;
	VECTOR(struct method *) functions; /* by the key's id */
};

bool ruby_contexts_open(struct ruby_contexts *ruby, struct snapshot_memory *memory,
                        struct warnings *warnings);
/* Nothing lists parked fibers, so this reads through the heap for what has the shape of a context. Only
 * once. */
void ruby_contexts_search(struct ruby_contexts *ruby);
/* For while a live process is stopped. */
void ruby_contexts_hold(struct ruby_contexts *ruby);
/* The one that a thread runs, or 0. */
uint64_t ruby_context_of(struct ruby_contexts *ruby, const struct stopped_thread *thread);
/* Replaces the stack's frames. There are none if that is no context. */
void ruby_read_stack(struct ruby_contexts *ruby, uint64_t context, struct ruby_stack *stack);
void ruby_contexts_free(struct ruby_contexts *ruby);
