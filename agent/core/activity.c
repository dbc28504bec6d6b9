#include "agent/core/activity.h"

#include <stdio.h>

#include "agent/core/sampler.h"
#include "agent/core/thread_timers.h"
#include "agent/core/writer.h"
#include "common/base/machine.h"

static struct {
	const struct agent_runtime *runtime;
	struct agent_options options;
	bool is_following; /* stays set when the writer gives up */
	bool has_recorder, writes_for_recorder, takes_traps;
} activity;

void activity_init(const struct agent_runtime *runtime, const struct agent_options *options)
{
	activity.runtime = runtime;
	activity.options = *options;
}

static void sample_unpaired_if_needed(void)
{
	if (activity.runtime->on_sample && writer_is_active() && !activity.takes_traps &&
	    !thread_timers_are_running())
		sampler_start_unpaired(activity.runtime->on_sample);
}

static void stop_writing(void)
{
	sampler_stop();
	if (activity.is_following)
		activity.runtime->stop();
	activity.is_following = activity.writes_for_recorder = false;
	writer_stop();
}

/* Each of these returns why it failed, or NULL. */

static const char *start_writing(struct control_files *files)
{
	if (writer_is_active())
		return NULL;
	stop_writing();
	enum journal_runtime id = activity.runtime->id;
	if (files ? !writer_start_in(&activity.options, id, files) : !writer_start(&activity.options, id))
		return "it cannot write its files, and has said why on the program's standard error";
	activity.is_following = true;
	activity.writes_for_recorder = files;
	if (activity.runtime->start())
		return NULL;
	stop_writing();
	return "the runtime does not report its code; it may be starting up or shutting down";
}

static const char *start_recording(const struct control_message *request, struct control_files *files)
{
	if (request->number && !HOST_IS_X86_64)
		return "it samples by timer on x86-64 only";
	const char *failure = start_writing(files);
	sampler_stop();
	activity.takes_traps = (request->flags & CONTROL_TRAPS) && activity.runtime->keep_trap_handler;
	activity_tick();
	if (!failure && request->number &&
	    !sampler_start(control_files_take(files, CONTROL_SAMPLES), request->number,
	                   activity.runtime->on_sample))
		failure = "it cannot set timers, for which it needs /proc and a free real-time signal";
	activity.has_recorder = true;
	if (failure)
		activity_end_recording();
	return failure;
}

static const char *carry_out(const struct control_message *request, struct control_files *files)
{
	if (request->kind == CONTROL_STATUS)
		return NULL;
	if (activity.has_recorder)
		return "`jitstack record` is using it";
	if (request->kind == CONTROL_START)
		return start_writing(NULL);
	if (request->kind == CONTROL_RECORD)
		return start_recording(request, files);
	if (request->kind != CONTROL_STOP)
		return "it is too old for this request";
	stop_writing();
	return NULL;
}

void activity_handle(const struct control_message *request, struct control_files *files,
                     struct control_message *answer)
{
	const char *failure = carry_out(request, files);
	sample_unpaired_if_needed();
	*answer = (struct control_message){CONTROL_ANSWER, failure ? CONTROL_FAILED : 0};
	answer->flags |= writer_is_active() ? CONTROL_WRITING : 0;
	answer->flags |= activity.writes_for_recorder ? CONTROL_FOR_RECORDER : 0;
	answer->flags |= activity.takes_traps ? CONTROL_TRAPS : 0;
	answer->number = writer_describe(answer->text, sizeof(answer->text));
	if (failure)
		snprintf(answer->text, sizeof(answer->text), "%s", failure);
}

void activity_end_recording(void)
{
	sampler_stop();
	if (activity.writes_for_recorder)
		stop_writing();
	activity.has_recorder = activity.takes_traps = false;
	sample_unpaired_if_needed();
}

void activity_tick(void)
{
	if (activity.takes_traps)
		activity.runtime->keep_trap_handler();
	if (thread_timers_are_running())
		thread_timers_refresh();
	writer_flush();
	if (!writer_is_active() && !activity.has_recorder)
		sampler_stop();
}

void activity_resume_in_child(void)
{
	if (writer_is_active())
		activity.runtime->start();
	activity_end_recording();
}
