#include "agent/core/activity.h"

#include <fcntl.h>
#include <stdio.h>
#include <sys/syscall.h>
#include <unistd.h>

#include "agent/core/labels.h"
#include "agent/core/sampling/sample_signal.h"
#include "agent/core/sampling/sampler.h"
#include "agent/core/sampling/thread_starts.h"
#include "agent/core/sampling/thread_timers.h"
#include "agent/core/writer.h"
#include "common/base/alloc.h"
#include "common/base/clock.h"

/* How often threads are listed while new ones announce themselves. Otherwise it is at each tick. */
#define LISTING_INTERVAL (200 * MILLISECOND)

static struct {
	const struct agent_runtime *runtime;
	struct agent_options options;
	void (*announce_thread)(void);
	bool is_following; /* stays set when the writer gives up */
	bool has_recorder, writes_for_recorder, has_early_files;
	bool can_take_signals, sees_thread_starts;
	_Atomic bool takes_signals;
	uint64_t next_listing;
} activity;

static void claim_signals(void)
{
	sample_companion *companion = activity.runtime->on_sample;
	activity.can_take_signals = companion && sampler_set_companion(companion);
}

void activity_init(const struct agent_runtime *runtime, const struct agent_options *options,
                   void (*announce_thread)(void))
{
	activity.runtime = runtime;
	activity.options = *options;
	activity.announce_thread = announce_thread;
	if (!runtime->needs_recorder)
		claim_signals();
}

static void on_thread_start(void)
{
	thread_timers_add_self();
	if (activity.takes_signals && !thread_timers_are_running())
		activity.announce_thread();
}

/* Starts what the present state calls for beyond the recorder's requests. */
static void settle_sampling(void)
{
	if (activity.can_take_signals && !activity.runtime->needs_recorder && writer_is_active() &&
	    !activity.has_early_files && !activity.takes_signals && !thread_timers_are_running())
		sampler_start_unpaired();
	bool samples = activity.takes_signals || thread_timers_are_running();
	activity.sees_thread_starts = thread_starts_watch(samples ? on_thread_start : NULL);
}

static void stop_writing(void)
{
	allocations_stop();
	sampler_stop();
	if (activity.is_following)
		activity.runtime->stop();
	activity.is_following = activity.writes_for_recorder = activity.has_early_files = false;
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

static bool start_timers(const struct control_message *request, struct control_files *files)
{
	if (!request->number || ((request->flags & CONTROL_TIMERS_WITH_SIGNALS) && !activity.takes_signals))
		return true;
	bool kernel_only = request->flags & CONTROL_KERNEL_ONLY;
	enum timer_scope scope = !kernel_only             ? TIMERS_FOR_ALL
	                         : activity.takes_signals ? TIMERS_UNTIL_SIGNALLED
	                                                  : TIMERS_FOR_KERNEL;
	/* Without these, perf events still sample user code. */
	return sampler_start(control_files_take(files, CONTROL_SAMPLES), request->number, scope) ||
	       kernel_only;
}

static const char *start_recording(const struct control_message *request, struct control_files *files)
{
	if (activity.has_early_files)
		writer_move_to(files);
	activity.has_early_files = false;
	const char *failure = start_writing(files);
	sampler_stop();
	if (activity.runtime->needs_recorder)
		claim_signals();
	activity.takes_signals = (request->flags & CONTROL_SIGNALS) && activity.can_take_signals;
	activity_tick();
	labels_start();
	if (!failure && !start_timers(request, files))
		failure = "it cannot set timers, for which it needs /proc";
	if (!failure && (request->flags & CONTROL_ALLOCATIONS) && files->count)
		allocations_start(activity.runtime->allocations,
		                  activity.runtime->on_sample ?: activity.runtime->on_chosen_sample,
		                  control_files_take(files, files->count - 1),
		                  request->flags & CONTROL_LIVE_OBJECTS);
	size_t later_files = request->flags & CONTROL_ALLOCATIONS ? 1 : 0;
	if ((request->flags & CONTROL_BLOCKED_THREADS) && files->count > later_files)
		blocked_threads_start(control_files_take(files, files->count - later_files - 1),
		                      activity.runtime->on_blocked_thread);
	activity.has_recorder = true;
	if (failure)
		activity_end_recording();
	return failure;
}

static const char *carry_out(const struct control_message *request, struct control_files *files)
{
	if (request->kind == CONTROL_STATUS)
		return NULL;
	if (activity.has_recorder || (activity.has_early_files && request->kind != CONTROL_RECORD))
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
	*answer = (struct control_message){CONTROL_ANSWER, failure ? CONTROL_FAILED : 0};
	answer->flags |= activity.has_recorder && thread_timers_are_running() ? CONTROL_TIMERS : 0;
	settle_sampling();
	answer->flags |= writer_is_active() ? CONTROL_WRITING : 0;
	answer->flags |= activity.writes_for_recorder ? CONTROL_FOR_RECORDER : 0;
	answer->flags |= activity.takes_signals ? CONTROL_SIGNALS : 0;
	answer->flags |= request->flags & CONTROL_ALLOCATIONS;
	answer->flags |= blocked_threads_socket() >= 0 ? CONTROL_BLOCKED_THREADS : 0;
	answer->number = writer_describe(answer->text, sizeof(answer->text));
	if (failure)
		snprintf(answer->text, sizeof(answer->text), "%s", failure);
}

/* By system call, since glibc has the function only from 2.27 on. */
static int create_memory_file(void)
{
	enum { CLOSE_ON_EXEC = 1 };
	return (int)syscall(SYS_memfd_create, "jitagent", CLOSE_ON_EXEC);
}

void activity_start_early(struct control_files *files)
{
	*files = (struct control_files){0};
	if (writer_is_active())
		return;
	CLEANUP(control_files_close)
	struct control_files own = {2, {create_memory_file(), create_memory_file()}};
	*files = (struct control_files){2,
	                                {fcntl(own.fds[CONTROL_DUMP], F_DUPFD_CLOEXEC, 0),
	                                 fcntl(own.fds[CONTROL_JOURNAL], F_DUPFD_CLOEXEC, 0)}};
	activity.has_early_files =
		files->fds[CONTROL_DUMP] >= 0 && files->fds[CONTROL_JOURNAL] >= 0 && !start_writing(&own);
	if (!activity.has_early_files)
		control_files_close(files);
}

void activity_end_recording(void)
{
	labels_stop();
	blocked_threads_stop();
	allocations_stop();
	sampler_stop();
	if (activity.writes_for_recorder)
		stop_writing();
	activity.has_recorder = false;
	activity.takes_signals = false;
	settle_sampling();
}

bool activity_is_busy(void)
{
	return activity.has_recorder || writer_is_active() || thread_timers_are_running();
}

bool activity_has_lost_files(void)
{
	return sampler_has_lost_pool() || allocations_have_lost_pool() ||
	       (activity.is_following && writer_has_lost_files());
}

void activity_tick(void)
{
	if ((activity.takes_signals || thread_timers_are_running()) && sample_signal_reclaim() &&
	    thread_timers_are_running())
		thread_timers_renew();
	if (thread_timers_are_running() &&
	    (!activity.sees_thread_starts || clock_now() >= activity.next_listing)) {
		thread_timers_refresh();
		activity.next_listing = clock_now() + LISTING_INTERVAL;
	}
	allocations_tick();
	writer_serve_deep_stacks(sampler_take_perf_signals);
	writer_serve_forgetting(activity.runtime->forget_names);
	writer_flush();
	if (!writer_is_active() && !activity.has_recorder)
		sampler_stop();
}

void activity_recover(void)
{
	if (!activity.is_following || activity.writes_for_recorder || !writer_has_lost_files())
		return;
	stop_writing();
	start_writing(NULL);
	settle_sampling();
}

void activity_resume_in_child(void)
{
	sample_signal_note_fork();
	if (writer_is_active())
		activity.runtime->start();
	activity_end_recording();
}
