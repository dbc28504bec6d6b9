/* What the agent is doing: nothing, writing files of its own, or serving a recorder. control.h decides when
 * that changes, and calls these functions from one thread at a time. */
#pragma once

#include "agent/core/options.h"
#include "agent/core/sampling/sampler.h"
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
};

/* `runtime` must stay valid. `announce_thread` runs on each new thread while a recorder's events signal. */
void activity_init(const struct agent_runtime *runtime, const struct agent_options *options,
                   void (*announce_thread)(void));
/* Carries out a request, and takes from `files` those that it keeps. */
void activity_handle(const struct control_message *request, struct control_files *files,
                     struct control_message *answer);
/* Begins to write for a recorder that has not answered yet, into files in memory. Gives those, for the caller
 * to close; none if it is writing already. */
void activity_start_early(struct control_files *files);
/* Undoes that, or a CONTROL_RECORD. */
void activity_end_recording(void);
/* False if it needs neither of the next two. */
bool activity_is_busy(void);
/* True if the host has closed a descriptor that it needs. */
bool activity_has_lost_files(void);
/* Call a few times a second. */
void activity_tick(void);
/* After its descriptors were closed: goes on in fresh files if it had files of its own. */
void activity_recover(void);
/* In a forked child: forgets the recorder, and goes on with files of its own if the parent had those. */
void activity_resume_in_child(void);
