#include "agent/core/control.h"

#include <inttypes.h>
#include <poll.h>
#include <pthread.h>
#include <signal.h>
#include <stdio.h>
#include <string.h>
#include <sys/prctl.h>
#include <sys/syscall.h>
#include <unistd.h>

#include "agent/core/own_fd.h"
#include "agent/core/sampling/chosen_threads.h"
#include "agent/core/sampling/thread_timers.h"
#include "common/base/alloc.h"
#include "common/base/clock.h"
#include "common/base/hash.h"

enum {
	BACKLOG = 8,
	/* How long the control thread sleeps. Nothing wakes it when the host closes its descriptors. */
	BUSY_SLEEP_MS = 20,
	PAUSED_SLEEP_MS = 1000,
	CLOSING_TIME_MS = 10,
	REQUEST_TIMEOUT_MS = 5000,
	HOSTS_LONGEST_WAIT_MS = 3,
	SOCKET_TYPE = SOCK_SEQPACKET | SOCK_CLOEXEC | SOCK_NONBLOCK
};

/* musl gives a thread 128 KB, of which a JVM would take most for its guard zones as ours attaches. */
enum { LEAST_STACK_SIZE = 1 << 20 };

static struct own_fd listener, recorder, parents_recorder;
static bool awaits_request;        /* we have called the recorder, and it has not answered yet */
static char recorder_address[128]; /* NAME:PASSWORD of the latest recorder */
static void (*on_fork)(void);
static _Atomic int32_t thread_id; /* 0 until the thread runs */
static _Atomic bool has_thread, is_to_end;

static bool is_trusted(int connection)
{
	uid_t peer = control_peer(connection).uid;
	return peer == 0 || peer == geteuid();
}

/* Answers one request. True if it has begun a recording, which lasts as long as the connection. */
static bool serve(const struct own_fd *connection, int timeout_ms)
{
	struct control_message request, answer;
	struct control_files files;
	if (!is_trusted(own_fd_get(connection)) ||
	    !control_receive(own_fd_get(connection), &request, &files, timeout_ms))
		return false;
	activity_handle(&request, &files, &answer);
	control_files_close(&files);
	control_send(own_fd_get(connection), &answer, NULL);
	if (request.kind != CONTROL_RECORD || (answer.flags & CONTROL_FAILED))
		return false;
	snprintf(recorder_address, sizeof(recorder_address), "%.*s", (int)sizeof(recorder_address) - 1,
	         request.text);
	return true;
}

/* Our closing tells the recorder that the files are complete. */
static void leave_recorder(void)
{
	chosen_threads_set_recorded(false);
	activity_end_recording();
	shutdown(own_fd_get(&recorder), SHUT_RDWR);
	own_fd_close(&recorder);
	awaits_request = false;
}

/* After its request a recorder says nothing more: it hangs up, or dies. */
static void hear_recorder(void)
{
	if (!awaits_request || !serve(&recorder, 0))
		leave_recorder();
	awaits_request = false;
}

/* On the host's thread. The recorder may be stopped or busy, and then the control thread gets its request. */
static void await_request_briefly(bool shares_early_files)
{
	CLEANUP(control_files_close) struct control_files early = {0};
	if (poll(&(struct pollfd){recorder.number, POLLIN}, 1, HOSTS_LONGEST_WAIT_MS) > 0) {
		hear_recorder();
		return;
	}
	activity_start_early(&early);
	if (early.count && shares_early_files)
		control_send(own_fd_get(&recorder), &(struct control_message){CONTROL_EARLY_FILES}, &early);
}

/* A program may outlive the recorder that launched it, and its children then stay paused. */
static bool call_recorder(void)
{
	struct control_message hello = {CONTROL_HELLO, .number = clock_now()};
	struct sockaddr_un address;
	char name[sizeof(recorder_address)], *password = memcpy(name, recorder_address, sizeof(name));
	strsep(&password, ":");
	if (!password || !own_fd_adopt(&recorder, socket(AF_UNIX, SOCKET_TYPE, 0)))
		return false;
	snprintf(hello.text, sizeof(hello.text), "%s", password);
	awaits_request =
		!connect(recorder.number, (struct sockaddr *)&address, control_address(&address, name)) &&
		is_trusted(recorder.number) && control_send(recorder.number, &hello, NULL);
	if (!awaits_request)
		own_fd_close(&recorder);
	return awaits_request;
}

static void announce_thread(void)
{
	control_send(own_fd_get(&recorder), &(struct control_message){CONTROL_NEW_THREAD}, NULL);
}

static bool announce_chosen_thread(int32_t tid)
{
	return control_send(own_fd_get(&recorder),
	                    &(struct control_message){CONTROL_CHOSEN_THREAD, .number = tid}, NULL);
}

static void open_listener(void)
{
	char name[64];
	struct sockaddr_un address;
	snprintf(name, sizeof(name), CONTROL_AGENT_PREFIX "%d-%" PRIx64, getpid(),
	         hash_word(clock_now() ^ (uintptr_t)name));
	socklen_t length = control_address(&address, name);
	if (own_fd_adopt(&listener, socket(AF_UNIX, SOCKET_TYPE, 0)) &&
	    (bind(listener.number, (struct sockaddr *)&address, length) || listen(listener.number, BACKLOG)))
		own_fd_close(&listener);
}

static void accept_caller(void)
{
	struct own_fd connection;
	/* The host may be out of descriptors, and the caller would wake us again at once. */
	if (!own_fd_adopt(&connection, accept4(own_fd_get(&listener), NULL, NULL, SOCK_CLOEXEC))) {
		poll(NULL, 0, BUSY_SLEEP_MS);
		return;
	}
	if (!serve(&connection, REQUEST_TIMEOUT_MS)) {
		own_fd_close(&connection);
		return;
	}
	own_fd_close(&recorder);
	recorder = connection;
	awaits_request = false;
}

/* A daemon closes all the descriptors that it does not know. We then begin again, in fresh files. */
static void replace_lost_descriptors(void)
{
	if (!own_fd_is_lost(&listener) && !own_fd_is_lost(&recorder) && !activity_has_lost_files())
		return;
	/* The host may be amid a list of descriptors to close, which must not change under it. */
	poll(NULL, 0, CLOSING_TIME_MS);
	if (own_fd_is_lost(&listener))
		open_listener();
	if (recorder.open && (own_fd_is_lost(&recorder) || activity_has_lost_files())) {
		leave_recorder();
		call_recorder();
	}
	activity_recover();
}

static void *run(void *unused)
{
	prctl(PR_SET_NAME, "jitagent");
	thread_id = (int32_t)syscall(SYS_gettid);
	for (uint64_t next_tick = 0; !is_to_end && (listener.open || recorder.open || activity_is_busy());) {
		struct pollfd fds[] = {{own_fd_get(&recorder), POLLIN},
		                       {own_fd_get(&listener), POLLIN},
		                       {blocked_threads_socket(), POLLIN}};
		poll(fds, ARRAY_SIZE(fds),
		     recorder.open || activity_is_busy() ? BUSY_SLEEP_MS : PAUSED_SLEEP_MS);
		if (fds[0].revents && !own_fd_is_lost(&recorder))
			hear_recorder();
		if (fds[1].revents && !own_fd_is_lost(&listener))
			accept_caller();
		if (fds[2].revents)
			blocked_threads_serve();
		/* Questions about blocked threads come much more often than ticks are needed. */
		if (fds[2].revents && clock_now() < next_tick)
			continue;
		replace_lost_descriptors();
		chosen_threads_set_recorded(recorder.open && !awaits_request);
		activity_tick();
		next_tick = clock_now() + BUSY_SLEEP_MS * MILLISECOND;
	}
	return NULL;
}

/* The thread takes none of the host's signals. */
void control_start_thread(void)
{
	sigset_t all, hosts;
	pthread_t thread;
	pthread_attr_t attributes;
	size_t stack_size = 0;
	pthread_attr_init(&attributes);
	pthread_attr_getstacksize(&attributes, &stack_size);
	if (stack_size < LEAST_STACK_SIZE)
		pthread_attr_setstacksize(&attributes, LEAST_STACK_SIZE);
	sigfillset(&all);
	pthread_sigmask(SIG_SETMASK, &all, &hosts);
	thread_id = 0;
	is_to_end = false;
	has_thread = !pthread_create(&thread, &attributes, run, NULL);
	if (has_thread)
		pthread_detach(thread);
	else
		own_fd_close(&listener);
	pthread_sigmask(SIG_SETMASK, &hosts, NULL);
	pthread_attr_destroy(&attributes);
}

/* A thread that could be joined would still count in the kernel for a moment. */
bool control_end_thread(void)
{
	if (!has_thread)
		return false;
	is_to_end = true;
	while (!thread_id || !syscall(SYS_tgkill, getpid(), thread_id, 0))
		poll(NULL, 0, 1);
	return true;
}

static void leave_parents_sockets(void)
{
	has_thread = false;
	own_fd_close(&listener);
	thread_timers_forget();
	allocations_note_fork();
	blocked_threads_stop();
	awaits_request = false;
	if (!on_fork) {
		own_fd_close(&recorder);
		return;
	}
	if (recorder.open)
		parents_recorder = recorder;
	recorder.open = false;
	on_fork();
}

/* The parent's connection reaches the recorder from any namespace. */
static bool introduce_child(void)
{
	int ends[2];
	if (own_fd_is_lost(&parents_recorder))
		return call_recorder();
	if (!parents_recorder.open || socketpair(AF_UNIX, SOCKET_TYPE, 0, ends))
		return false;
	awaits_request = own_fd_adopt(&recorder, ends[0]);
	control_send(parents_recorder.number,
	             &(struct control_message){CONTROL_FORKED, .number = clock_now()},
	             &(struct control_files){1, {ends[1]}});
	close(ends[1]);
	return awaits_request;
}

/* Descriptors that wait for a stopped recorder count against a limit that the host shares, and forks may be
 * many. So a child keeps its early files to itself: its parent's describe nearly all of its code. */
void control_resume_in_child(void)
{
	activity_resume_in_child();
	if (introduce_child())
		await_request_briefly(false);
	own_fd_close(&parents_recorder);
	open_listener();
	control_start_thread();
}

void control_begin(const struct agent_runtime *runtime, const struct agent_options *options)
{
	struct control_message answer;
	activity_init(runtime, options, announce_thread);
	chosen_threads_init(runtime->on_chosen_sample, announce_chosen_thread);
	on_fork = runtime->on_fork;
	if (*options->recorder)
		snprintf(recorder_address, sizeof(recorder_address), "%s:%s", options->recorder,
		         options->password);
	else if (!options->paused)
		activity_handle(&(struct control_message){CONTROL_START}, NULL, &answer);
	if (call_recorder())
		await_request_briefly(true);
	pthread_atfork(NULL, NULL, leave_parents_sockets);
	open_listener();
	control_start_thread();
}
