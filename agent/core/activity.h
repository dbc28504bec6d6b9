/* What the agent is doing: nothing, writing files of its own, or serving a recorder. control.h decides when
 * that changes, and calls these functions from one thread at a time. */
#pragma once

#include "agent/core/options.h"
#include "agent/core/sampling/allocations.h"
#include "agent/core/sampling/blocked_threads.h"
#include "common/control/message.h"
#include "jitstack/journal.h"

/* What a runtime's agent provides. The first two functions run on the thread that loads the agent or on the
 * control thread, and while the writer is active. */
struct agent_runtime {
	enum journal_runtime id;
	/* Reports the code that exists, and follows new code from now on. False if it cannot. */
	bool (*start)(void);
	/* Reports what is still pending, and stops following. */
	void (*stop)(void);

	/* The rest is for a runtime with a side stack, whose frames are not on the machine's stack. */
	sample_companion *on_sample;
	/* Runs in each forked child, and must be async-signal-safe. See control_resume_in_child. */
	void (*on_fork)(void);

	const struct allocation_source *allocations; /* NULL if it cannot sample them */
	blocked_thread_handler *on_blocked_thread;   /* for a runtime with a side stack */
	/* In place of on_sample, if only a few threads have frames off the stack: see chosen_threads.h. */
	sample_companion *on_chosen_sample;
	bool needs_recorder; /* on_sample is of no use with another profiler's samples */
	/* Runs on the control thread. After it, each method and shared frame is journalled again before it is
	 * named by its id. Without it, a recorder that runs for ever must keep them all. */
	void (*forget_names)(void);
};

/* `runtime` must stay valid. `announce_thread` runs on each new thread while a recorder's events signal. */
void activity_init(const struct agent_runtime *runtime, const struct agent_options *options,
                   void (*announce_thread)(void));
/* Carries out a control request, and fills in the answer. It removes from `files` the descriptors that it
 * keeps. */
void activity_handle(const struct control_message *request, struct control_files *files,
                     struct control_message *answer);
/* Starts writing into memory files, for a recorder that has not answered yet. Puts their descriptors into
 * `files`, for the caller to close; there are none if the agent was already writing. */
void activity_start_early(struct control_files *files);
/* Stops what activity_start_early or a CONTROL_RECORD request began. */
void activity_end_recording(void);
/* True while the control thread must call activity_has_lost_files and activity_tick. */
bool activity_is_busy(void);
/* True if the host has closed a descriptor that it needs. */
bool activity_has_lost_files(void);
/* Call a few times a second. */
void activity_tick(void);
/* Call after the host has closed the agent's descriptors. An agent that was writing its own files continues
 * in new ones. */
void activity_recover(void);
/* In a forked child: forgets the recorder, and goes on with files of its own if the parent had those. */
void activity_resume_in_child(void);
