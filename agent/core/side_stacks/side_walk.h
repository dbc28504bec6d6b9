/* Journals one side stack, as a runtime's agent walks it. A signal stack is too small for that, so each walk
 * borrows a workspace. Async-signal-safe and thread-safe. */
#pragma once

#include <ucontext.h>

#include "agent/core/sampling/blocked_threads.h"
#include "agent/core/side_stacks/function_ids.h"
#include "agent/core/side_stacks/walk_time.h"
#include "common/jit/shared_frames.h"

enum { MOST_SIDE_FRAMES = 1 << 14, MOST_SIDE_WALKS = 64 };

struct side_walk {
	struct walked_stack stack; /* the agent may add flags */
	uint64_t thread_pointer;
	struct buffer text; /* room to work in */
	struct buffer records;
	struct function_cache functions;
	size_t index;          /* below MOST_SIDE_WALKS, and not that of another walk in progress */
	struct walk_time time; /* zeroed if the walk takes no time from the program */
};

static inline uint64_t own_thread_pointer(void)
{
	return (uintptr_t)__builtin_thread_pointer();
}

/* Each returns NULL if nothing is being journalled, or no workspace is free. The first is for the calling
 * thread, as a sample_companion. */
struct side_walk *side_walk_of_self(const ucontext_t *interrupted, bool is_unpaired);
struct side_walk *side_walk_of_blocked(const struct blocked_thread *thread);
/* False once the walk has used up its room or its time. */
bool side_walk_may_go_on(struct side_walk *walk);
/* Adds the next frame outward. */
void side_walk_add(struct side_walk *walk, struct walked_frame frame);
/* Journals the stack, and the thread's labels and name; see thread_state.h. */
void side_walk_finish(struct side_walk *walk, uint32_t label_set, const char *name);

/* From now on each function and frame is journalled again before a stack refers to it. */
void side_walks_forget_names(void);
/* For fresh files. */
void side_walks_forget(void);
/* For a forked child that goes on as the same program, and in which no other thread is walking any more. */
void side_walks_note_fork(void);
