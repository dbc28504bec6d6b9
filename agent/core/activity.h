/* What the agent is doing: nothing, writing files of its own, or serving a recorder. control.h decides when
 * that changes, and calls these functions from one thread at a time. */
#pragma once

#include "agent/core/options.h"
#include "agent/core/sampler.h"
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

	/* The rest is for a runtime whose frames are not on the machine's stack. */
	sample_companion *on_sample;
	/* Runs in each forked child, and must be async-signal-safe. See control_resume_in_child. */
	void (*on_fork)(void);
	/* Set if the runtime handles a perf event's SIGTRAP. Called now and then, to see that it still
	 * does. */
	void (*keep_trap_handler)(void);
};

/* `runtime` must stay valid. */
void activity_init(const struct agent_runtime *runtime, const struct agent_options *options);
/* Carries out a request, and takes from `files` those that it keeps. */
void activity_handle(const struct control_message *request, struct control_files *files,
                     struct control_message *answer);
/* Undoes a CONTROL_RECORD. */
void activity_end_recording(void);
/* Call a few times a second while there is a recorder or a timer. */
void activity_tick(void);
/* In a forked child: forgets the recorder, and goes on with files of its own if the parent had those. */
void activity_resume_in_child(void);
