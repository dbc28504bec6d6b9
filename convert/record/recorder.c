#include "convert/record/recorder.h"

#include <malloc.h>
#include <sys/signalfd.h>
#include <sys/wait.h>
#include <unistd.h>

#include "common/base/clock.h"
#include "convert/record/attach/attach.h"
#include "convert/record/attach/family.h"

static void take_signals(struct recorder *recorder)
{
	static const int watched[] = {SIGINT, SIGTERM, SIGHUP, SIGQUIT, SIGUSR1, SIGUSR2, SIGCHLD};
	struct inheritance *inheritance = &recorder->inheritance;
	struct sigaction hangup;
	sigset_t set;
	sigemptyset(&set);
	for (size_t i = 0; i < ARRAY_SIZE(watched); i++)
		sigaddset(&set, watched[i]);
	/* Under nohup. */
	if (!sigaction(SIGHUP, NULL, &hangup) && hangup.sa_handler == SIG_IGN)
		sigdelset(&set, SIGHUP);
	recorder->signals = signalfd(-1, &set, SFD_CLOEXEC | SFD_NONBLOCK);
	/* These two become failed writes. */
	sigaddset(&set, SIGPIPE);
	sigaddset(&set, SIGXFSZ);
	sigprocmask(SIG_BLOCK, &set, &inheritance->signal_mask);
	inheritance->ignores_children = signal(SIGCHLD, SIG_DFL) == SIG_IGN;
	inheritance->open_files = allow_many_files();
}

/* What the terminal sends has reached the command already, since it shares our process group. */
static void handle_signals(struct recorder *recorder)
{
	for (struct signalfd_siginfo info; read(recorder->signals, &info, sizeof(info)) == sizeof(info);) {
		bool is_from_terminal = info.ssi_code == SI_KERNEL && info.ssi_signo != SIGHUP;
		if (info.ssi_signo == SIGCHLD)
			continue;
		recorder->has_forwarded_signal |= info.ssi_signo != SIGUSR1 && info.ssi_signo != SIGUSR2;
		if (!recorder->options->command)
			recorder->was_interrupted = true;
		else if (recorder->launch.pid && !is_from_terminal)
			kill(recorder->launch.pid, (int)info.ssi_signo);
	}
}

/* The backlog fills and empties several times a second, and fresh pages cost more than unwinding does. */
static void keep_freed_memory(void)
{
#ifdef M_TRIM_THRESHOLD
	enum { LARGEST_KEPT_BLOCK = 16 << 20, MOST_KEPT = 64 << 20 };
	mallopt(M_MMAP_THRESHOLD, LARGEST_KEPT_BLOCK);
	mallopt(M_TRIM_THRESHOLD, MOST_KEPT);
#endif
}

static struct error *open_recording(struct recorder *recorder)
{
	const struct record_options *options = recorder->options;
	struct recorded_events events = {0};
	vector_each (sampler, &recorder->samplers)
		vector_push(&events, (*sampler)->event);
	struct error *error = recording_open(
		&recorder->recording, &recorder->folder, &events,
		(struct recording_options){options->own_command_line, options->keeps_stacks, options->last},
		&recorder->warnings);
	vector_free(&events);
	vector_each (sampler, &recorder->samplers)
		(*sampler)->ops->start(*sampler, &recorder->recording);
	recorder->agents = (struct agent_connections){&recorder->recording, &recorder->samplers};
	return error;
}

static struct error *start_command(struct recorder *recorder)
{
	AUTO_FREE char *agent_option = NULL;
	struct error *error = agent_connections_listen(&recorder->agents, &agent_option);
	error = error
	                ?: launch_prepare(&recorder->launch, recorder->options->command, agent_option,
	                                  &recorder->inheritance);
	vector_each (sampler, &recorder->samplers)
		error = error ?: (*sampler)->ops->follow_exec(*sampler, recorder->launch.pid);
	return error ?: launch_release(&recorder->launch);
}

/* Without its agent a process can still be sampled through perf events, if with fewer names. */
static struct error *engage_agent(struct recorder *recorder, const struct target *target,
                                  struct attachment *attachment)
{
	struct error *error = attach_get_agent(target, true, attachment);
	if (attachment->refusal)
		warnings_add(&recorder->warnings, "process %d is read from outside, without an agent: %s",
		             target->pid, attachment->refusal);
	if (!error && attachment->connection >= 0)
		error = agent_connections_add(&recorder->agents, fd_take(&attachment->connection), target);
	else if (!error && samplers_need_agents(&recorder->samplers))
		error = error_with_remedy(
			error_new(NULL,
		                  "it is no runtime that has an agent, and only agents sample by timer"),
			"it takes perf events: see `jitstack doctor`");
	if (!error)
		return NULL;
	AUTO_FREE char *text = error_into_text(error);
	if (samplers_need_agents(&recorder->samplers))
		return error_new(NULL, "process %d: %s", target->pid, text);
	warnings_add(&recorder->warnings, "process %d is sampled without an agent: %s", target->pid, text);
	return NULL;
}

/* Sampling begins only once the agent has reported the code, so that every sample has its names. */
static struct error *join_process(struct recorder *recorder, int32_t pid)
{
	CLEANUP(target_close) struct target target;
	CLEANUP(attachment_close) struct attachment attachment = NO_ATTACHMENT;
	struct error *error = attach_open_target(&target, pid);
	if (id_list_has(&recorder->pids, target.pid))
		return error;
	vector_push(&recorder->pids, target.pid);
	error = error ?: engage_agent(recorder, &target, &attachment);
	vector_each (sampler, &recorder->samplers)
		error = error ?: (*sampler)->ops->join(*sampler, target.pid);
	return error;
}

/* A launcher or a server's master process does little itself, and its profile would look empty. */
static void warn_of_children(struct recorder *recorder)
{
	CLEANUP(id_list_free) struct id_list family = {0};
	vector_each (pid, &recorder->pids)
		vector_push(&family, *pid);
	family_add_descendants(&family);
	CLEANUP(buffer_free) struct buffer list = {0};
	size_t count = 0;
	vector_each (pid, &family) {
		AUTO_FREE char *word = proc_is_alive(*pid) ? xformat("%s%d", count++ ? "," : "", *pid) : NULL;
		buffer_put_text(&list, word ?: "");
	}
	if (count > recorder->pids.count)
		warnings_add(
			&recorder->warnings,
			"the process has children that are not sampled; `-p %s` takes them too, and --children also later ones",
			buffer_string(&list));
}

struct error *recorder_start(struct recorder *recorder, const struct record_options *options)
{
	*recorder = (struct recorder){options, .folder.fd = -1};
	take_signals(recorder);
	keep_freed_memory();
	struct error *error = NULL;
	vector_each (event, &options->events)
		error = error
		                ?: samplers_add(&recorder->samplers, *event, options->sampler,
		                                &recorder->warnings);
	error = error ?: folder_create(&recorder->folder, options->folder);
	if (error)
		return error;
	error = open_recording(recorder);
	if (!error && options->command)
		error = start_command(recorder);
	for (size_t i = 0; !error && i < options->pids.count; i++)
		error = join_process(recorder, options->pids.items[i]);
	error = error
	                ?: following_start(&recorder->following, &recorder->agents, &recorder->pids,
	                                   options->takes_children, options->cgroup);
	if (error)
		folder_discard(&recorder->folder);
	else if (!options->takes_children)
		warn_of_children(recorder);
	return error;
}

/* Asking /proc at each pass would be a quarter of the recorder's work. */
static bool has_subjects(struct recorder *recorder)
{
	uint64_t now = clock_now();
	for (size_t i = 0; i < recorder->pids.count && now >= recorder->alive_until; i++)
		if (proc_is_alive(recorder->pids.items[i]))
			recorder->alive_until = now + SECOND / 2;
	return now < recorder->alive_until || following_has_subjects(&recorder->following) ||
	       !launch_has_ended(&recorder->launch);
}

static void wait_for_work(struct recorder *recorder, int timeout_ms)
{
	struct poll_list list = {0};
	vector_push(&list, (struct pollfd){recorder->signals, POLLIN});
	vector_each (sampler, &recorder->samplers)
		if ((*sampler)->ops->watch)
			(*sampler)->ops->watch(*sampler, &list);
	agent_connections_watch(&recorder->agents, &list);
	poll(list.items, list.count, timeout_ms);
	if (list.items[0].revents)
		handle_signals(recorder);
	vector_free(&list);
}

/* The samplers finish before the agents stop, since the program runs on meanwhile. */
static void finish_sampling(struct recorder *recorder)
{
	agent_connections_end_sampling(&recorder->agents);
	samplers_finish(&recorder->samplers);
	agent_connections_finish(&recorder->agents);
}

/* A command that handles a signal by exiting says so in its status, as `timeout` does with 124. */
static enum run_extent find_extent(struct recorder *recorder)
{
	enum { STATUS_TIMED_OUT = 124, STATUS_SIGNALLED = 128 };
	if (!recorder->options->command || recorder->has_forwarded_signal ||
	    !launch_has_ended(&recorder->launch))
		return RUN_PART;
	int status = recorder->launch.status;
	return WIFEXITED(status) && WEXITSTATUS(status) != STATUS_TIMED_OUT &&
	                       WEXITSTATUS(status) <= STATUS_SIGNALLED
	               ? RUN_WHOLE
	               : RUN_PART;
}

struct error *recorder_run(struct recorder *recorder)
{
	struct recording *recording = &recorder->recording;
	uint64_t end = recorder->options->duration ? clock_now() + recorder->options->duration : UINT64_MAX;
	for (uint64_t now; (now = clock_now()) < end && !recorder->was_interrupted &&
	                   !recording->data.failure && has_subjects(recorder);) {
		samplers_drain(&recorder->samplers);
		agent_connections_serve(&recorder->agents);
		following_update(&recorder->following);
		uint64_t tick = recording_tick(recording);
		wait_for_work(recorder, (int)MIN(tick, (end - now) / MILLISECOND + 1));
	}
	enum run_extent extent = find_extent(recorder);
	finish_sampling(recorder);
	recording_finish(recording, extent);
	if (samplers_need_agents(&recorder->samplers) && !recorder->agents.served)
		warnings_add(
			&recorder->warnings,
			"no process loaded an agent, and only agents sample by timer; other programs take perf events: see `jitstack doctor`");
	return recording_check(recording);
}

void recorder_wait_for_command(struct recorder *recorder)
{
	while (!launch_has_ended(&recorder->launch))
		wait_for_work(recorder, -1);
}

void recorder_close(struct recorder *recorder)
{
	launch_cancel(&recorder->launch);
	following_free(&recorder->following);
	agent_connections_finish(&recorder->agents);
	samplers_free(&recorder->samplers);
	recording_close(&recorder->recording);
	folder_close(&recorder->folder);
	id_list_free(&recorder->pids);
	warnings_free(&recorder->warnings);
	close(recorder->signals);
}
