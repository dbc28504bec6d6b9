#include "convert/record/recorder.h"

#include <sys/signalfd.h>
#include <sys/utsname.h>
#include <unistd.h>

#include "common/base/clock.h"
#include "common/base/machine.h"
#include "convert/record/attach/attach.h"
#include "convert/record/cpu_time.h"
#include "convert/record/event.h"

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
		if (!recorder->options->command)
			recorder->was_interrupted = true;
		else if (recorder->launch.pid && !is_from_terminal)
			kill(recorder->launch.pid, (int)info.ssi_signo);
	}
}

static struct error *choose_sampler(struct recorder *recorder, struct perf_event_attr *attr)
{
	const struct record_options *options = recorder->options;
	bool denied = false;
	struct error *error =
		options->sampler == SAMPLER_TIMER ? NULL : perf_sampler_open(&recorder->perf, attr, &denied);
	if (denied && options->sampler == SAMPLER_ANY && event_is_cpu_time(attr)) {
		warnings_add(&recorder->warnings,
		             "%s, so the agents sample by timer, with no kernel frames; %s", error->cause,
		             error->remedy);
		error_free(error);
		error = NULL;
	}
	recorder->uses_timers = denied || options->sampler == SAMPLER_TIMER;
	attr->exclude_kernel = recorder->uses_timers || recorder->perf.attr.exclude_kernel;
	attr->context_switch = !recorder->uses_timers;
	if (!error && attr->exclude_kernel && event_is_in_kernel(attr))
		warnings_add(
			&recorder->warnings,
			"there will be no samples: %s happen in the kernel, which is not sampled; that takes root, "
			"CAP_PERFMON or kernel.perf_event_paranoid at 1, and no :u",
			options->event_name);
	return error;
}

/* Before Linux 5.10, a timer that fires in the kernel sends its signal at once, which interrupts the system
 * call. */
static bool timers_wait_for_system_calls(void)
{
	struct utsname host;
	return !uname(&host) && strverscmp(host.release, "5.10") >= 0;
}

/* Perf events drop a sample that falls into a kernel which the user may not see, and can signal none that
 * falls into the kernel. A timer signals the thread as it returns from there. */
static struct timer_request choose_timers(const struct recorder *recorder)
{
	const struct perf_event_attr *event = &recorder->options->event;
	if (recorder->uses_timers)
		return (struct timer_request){event_period(event)};
	if (!event_is_all_cpu_time(event) || !timers_wait_for_system_calls())
		return (struct timer_request){0};
	return (struct timer_request){
		event_period(event),
		CONTROL_KERNEL_ONLY | (recorder->perf.attr.exclude_kernel ? 0 : CONTROL_TIMERS_WITH_SIGNALS)};
}

static struct error *start_command(struct recorder *recorder)
{
	AUTO_FREE char *agent_option = NULL;
	recorder->earlier_children_time = cpu_time_of_descendants();
	struct error *error = links_listen(&recorder->links, &agent_option);
	error = error
	                ?: launch_prepare(&recorder->launch, recorder->options->command, agent_option,
	                                  &recorder->inheritance);
	recorder->command_pid = recorder->launch.pid;
	if (!error && !recorder->uses_timers)
		error = perf_sampler_follow_exec(&recorder->perf, recorder->launch.pid);
	return error ?: launch_release(&recorder->launch);
}

/* Without its agent a process can still be sampled through perf events, if with fewer names. */
static struct error *engage_agent(struct recorder *recorder, const struct target *target,
                                  struct library_copy *copy)
{
	int connection;
	struct error *error = attach_load_and_connect(target, &connection, copy);
	if (!error && connection >= 0)
		error = links_add(&recorder->links, connection, target);
	else if (!error && recorder->uses_timers)
		error = error_with_remedy(
			error_new(NULL,
		                  "it is no runtime that has an agent, and only agents sample by timer"),
			"it takes perf events: see `jitstack doctor`");
	if (!error)
		return NULL;
	AUTO_FREE char *text = error_into_text(error);
	if (recorder->uses_timers)
		return error_new(NULL, "process %d: %s", target->pid, text);
	warnings_add(&recorder->warnings, "process %d is sampled without an agent: %s", target->pid, text);
	return NULL;
}

/* Sampling begins only once the agent has reported the code, so that every sample has its names. */
static struct error *join_process(struct recorder *recorder, int32_t pid)
{
	CLEANUP(target_close) struct target target;
	CLEANUP(library_copy_remove) struct library_copy copy = {-1};
	struct error *error = attach_open_target(&target, pid);
	if (id_list_has(&recorder->pids, target.pid))
		return error;
	vector_push(&recorder->pids, target.pid);
	error = error ?: engage_agent(recorder, &target, &copy);
	if (!error && !recorder->uses_timers)
		error = perf_sampler_join(&recorder->perf, target.pid);
	if (error)
		return error;
	ledger_join(&recorder->ledger, target.pid);
	if (!recorder->uses_timers)
		recording_add_process(&recorder->recording, target.pid);
	return error;
}

/* A launcher or a server's master process does little itself, and its profile would look empty. */
static void warn_of_children(struct recorder *recorder)
{
	CLEANUP(id_list_free) struct id_list family = {0};
	CLEANUP(buffer_free) struct buffer list = {0};
	vector_each (pid, &recorder->pids)
		vector_push(&family, *pid);
	for (size_t i = 0; i < family.count; i++) {
		CLEANUP(id_list_free) struct id_list children = proc_children(family.items[i]);
		vector_each (child, &children)
			if (*child != getpid() && proc_is_alive(*child) && !id_list_has(&family, *child))
				vector_push(&family, *child);
		AUTO_FREE char *word = xformat("%s%d", i ? "," : "", family.items[i]);
		buffer_put_text(&list, word);
	}
	if (family.count > recorder->pids.count)
		warnings_add(&recorder->warnings,
		             "the process has children that are not sampled; `-p %s` takes them too",
		             buffer_string(&list));
}

struct error *recorder_start(struct recorder *recorder, const struct record_options *options)
{
	struct perf_event_attr attr = options->event;
	*recorder = (struct recorder){options, .folder.fd = -1};
	take_signals(recorder);
	if (!HOST_IS_X86_64)
		return error_with_remedy(error_new(NULL, "recording is for x86-64 only"), RECORD_ELSEWHERE);
	struct error *error =
		choose_sampler(recorder, &attr) ?: folder_create(&recorder->folder, options->folder);
	if (error)
		return error;
	ledger_init(&recorder->ledger, &recorder->recording, &options->event, !recorder->uses_timers);
	if (!recorder->uses_timers)
		perf_sampler_start(&recorder->perf, &recorder->ledger);
	links_init(&recorder->links, &recorder->ledger, &recorder->perf, choose_timers(recorder));
	error = recording_open(
		&recorder->recording, &recorder->folder,
		(struct recording_subject){&attr, options->event_name, options->own_command_line},
		&recorder->warnings);
	if (!error && options->command)
		error = start_command(recorder);
	for (size_t i = 0; !error && i < options->pids.count; i++)
		error = join_process(recorder, options->pids.items[i]);
	if (error)
		folder_discard(&recorder->folder);
	else
		warn_of_children(recorder);
	return error;
}

static bool has_subjects(struct recorder *recorder)
{
	vector_each (pid, &recorder->pids)
		if (proc_is_alive(*pid))
			return true;
	return !launch_has_ended(&recorder->launch);
}

static void wait_for_work(struct recorder *recorder, int timeout_ms)
{
	struct poll_list list = {0};
	vector_push(&list, (struct pollfd){recorder->signals, POLLIN});
	vector_each (ring, &recorder->perf.rings)
		vector_push(&list, (struct pollfd){ring->fd, POLLIN});
	links_watch(&recorder->links, &list);
	poll(list.items, list.count, timeout_ms);
	if (list.items[0].revents)
		handle_signals(recorder);
	vector_free(&list);
}

/* The accounts are settled before the agents stop, since the program runs on meanwhile. */
static void finish_sampling(struct recorder *recorder)
{
	perf_sampler_finish(&recorder->perf);
	links_end_sampling(&recorder->links);
	uint64_t total = recorder->command_pid ? cpu_time_of_descendants() : 0;
	ledger_finish(&recorder->ledger);
	ledger_settle_command(&recorder->ledger, recorder->command_pid,
	                      total - MIN(recorder->earlier_children_time, total));
	perf_sampler_close(&recorder->perf);
	links_finish(&recorder->links);
}

struct error *recorder_run(struct recorder *recorder)
{
	struct recording *recording = &recorder->recording;
	uint64_t end = recorder->options->duration ? clock_now() + recorder->options->duration : UINT64_MAX;
	for (uint64_t now; (now = clock_now()) < end && !recorder->was_interrupted &&
	                   !recording->data.failure && has_subjects(recorder);) {
		if (!recorder->uses_timers)
			perf_sampler_drain(&recorder->perf);
		links_serve(&recorder->links);
		ledger_end_pass(&recorder->ledger);
		uint64_t tick = recording_tick(recording);
		wait_for_work(recorder, (int)MIN(tick, (end - now) / MILLISECOND + 1));
	}
	finish_sampling(recorder);
	recording_finish(recording);
	if (recorder->uses_timers && !recorder->links.served)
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
	perf_sampler_close(&recorder->perf);
	links_finish(&recorder->links);
	ledger_free(&recorder->ledger);
	recording_close(&recorder->recording);
	folder_close(&recorder->folder);
	id_list_free(&recorder->pids);
	warnings_free(&recorder->warnings);
	close(recorder->signals);
}
