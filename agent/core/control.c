#include "agent/core/control.h"

#include <inttypes.h>
#include <poll.h>
#include <pthread.h>
#include <signal.h>
#include <stdio.h>
#include <string.h>
#include <sys/prctl.h>
#include <unistd.h>

#include "agent/core/own_fd.h"
#include "agent/core/thread_timers.h"
#include "common/base/alloc.h"
#include "common/base/clock.h"
#include "common/base/hash.h"

enum {
	BACKLOG = 8,
	FLUSH_INTERVAL_MS = 200,
	REQUEST_TIMEOUT_MS = 5000,
	SOCKET_TYPE = SOCK_SEQPACKET | SOCK_CLOEXEC | SOCK_NONBLOCK
};

/* musl gives a thread 128 KB, of which a JVM would take most for its guard zones as ours attaches. */
enum { LEAST_STACK_SIZE = 1 << 20 };

static struct own_fd listener, recorder, parents_recorder;
static _Atomic pid_t recorded_pid; /* 0 without a recorder */
static void (*on_fork)(void);

static bool is_trusted(int connection)
{
	uid_t peer = control_peer(connection).uid;
	return peer == 0 || peer == geteuid();
}

/* Answers one request. The connection is kept if it is a recorder's, and else closed. */
static void serve(struct own_fd *connection)
{
	struct control_message request, answer;
	struct control_files files;
	if (is_trusted(own_fd_get(connection)) &&
	    control_receive(own_fd_get(connection), &request, &files, REQUEST_TIMEOUT_MS)) {
		activity_handle(&request, &files, &answer);
		control_files_close(&files);
		control_send(own_fd_get(connection), &answer, NULL);
		if (request.kind == CONTROL_RECORD && !(answer.flags & CONTROL_FAILED)) {
			recorder = *connection;
			recorded_pid = getpid();
			return;
		}
	}
	own_fd_close(connection);
}

/* A program may outlive the recorder that launched it, and its children then stay paused. */
static void call_recorder(const struct agent_options *options)
{
	struct control_message hello = {CONTROL_HELLO};
	struct sockaddr_un address;
	struct own_fd connection;
	socklen_t length = control_address(&address, options->recorder);
	memcpy(hello.text, options->password, sizeof(options->password));
	if (!own_fd_adopt(&connection, socket(AF_UNIX, SOCKET_TYPE, 0)))
		return;
	if (!connect(connection.number, (struct sockaddr *)&address, length) &&
	    is_trusted(connection.number) && control_send(connection.number, &hello, NULL))
		serve(&connection);
	else
		own_fd_close(&connection);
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
	if (own_fd_adopt(&connection, accept4(own_fd_get(&listener), NULL, NULL, SOCK_CLOEXEC)))
		serve(&connection);
	else /* The host may be out of descriptors, and the caller would wake us again at once. */
		poll(NULL, 0, THREAD_TIMERS_REFRESH_MS);
}

static int longest_sleep_ms(void)
{
	if (thread_timers_are_running())
		return THREAD_TIMERS_REFRESH_MS;
	return recorder.open ? FLUSH_INTERVAL_MS : -1;
}

static void *run(void *unused)
{
	prctl(PR_SET_NAME, "jitagent");
	while (own_fd_get(&listener) >= 0 || recorder.open) {
		struct pollfd fds[] = {{own_fd_get(&recorder), POLLIN}, {own_fd_get(&listener), POLLIN}};
		bool recorder_is_lost = recorder.open && fds[0].fd < 0;
		if (!recorder_is_lost)
			poll(fds, ARRAY_SIZE(fds), longest_sleep_ms());
		/* A recorder says nothing more: it hangs up, or dies. Our own closing tells it that we are
		 * done. */
		if (recorder_is_lost || fds[0].revents) {
			activity_end_recording();
			shutdown(own_fd_get(&recorder), SHUT_RDWR);
			own_fd_close(&recorder);
			recorded_pid = 0;
		}
		if (fds[1].revents)
			accept_caller();
		activity_tick();
	}
	return NULL;
}

/* The thread takes none of the host's signals. */
static void start_thread(void)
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
	if (pthread_create(&thread, &attributes, run, NULL))
		own_fd_close(&listener);
	else
		pthread_detach(thread);
	pthread_sigmask(SIG_SETMASK, &hosts, NULL);
	pthread_attr_destroy(&attributes);
}

static void leave_parents_sockets(void)
{
	own_fd_close(&listener);
	thread_timers_forget();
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
static void introduce_child(void)
{
	int ends[2];
	struct own_fd connection;
	if (own_fd_get(&parents_recorder) < 0 || socketpair(AF_UNIX, SOCKET_TYPE, 0, ends))
		return;
	own_fd_adopt(&connection, ends[0]);
	control_send(parents_recorder.number, &(struct control_message){CONTROL_FORKED},
	             &(struct control_files){1, {ends[1]}});
	close(ends[1]);
	serve(&connection);
}

void control_resume_in_child(void)
{
	activity_resume_in_child();
	introduce_child();
	own_fd_close(&parents_recorder);
	open_listener();
	start_thread();
}

bool control_leave_recorder(void)
{
	if (recorded_pid != getpid())
		return true;
	shutdown(own_fd_get(&recorder), SHUT_WR);
	for (uint64_t deadline = clock_now() + REQUEST_TIMEOUT_MS * MILLISECOND;
	     recorded_pid && clock_nap_until(deadline);)
		continue;
	return !recorded_pid;
}

void control_begin(const struct agent_runtime *runtime, const struct agent_options *options)
{
	struct control_message answer;
	activity_init(runtime, options);
	on_fork = runtime->on_fork;
	if (*options->recorder)
		call_recorder(options);
	else if (!options->paused)
		activity_handle(&(struct control_message){CONTROL_START}, NULL, &answer);
	pthread_atfork(NULL, NULL, leave_parents_sockets);
	open_listener();
	start_thread();
}
