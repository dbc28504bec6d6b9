#include "convert/record/attach/guardian.h"

#include <dirent.h>
#include <poll.h>
#include <signal.h>
#include <string.h>
#include <sys/prctl.h>
#include <sys/socket.h>
#include <sys/wait.h>
#include <unistd.h>

#include "common/base/clock.h"
#include "convert/io/file.h"

enum { LONGEST_CAUSE = 1024 };

static const int ending_signals[] = {SIGINT, SIGTERM, SIGHUP, SIGQUIT};

void close_descriptors(int lowest, int kept)
{
	DIR *fds = opendir("/proc/self/fd");
	if (!fds)
		return;
	for (const struct dirent *entry; (entry = readdir(fds));) {
		int fd = (int)strtol(entry->d_name, NULL, 10);
		if (fd >= lowest && fd != kept && fd != dirfd(fds))
			close(fd);
	}
	closedir(fds);
}

void become_detached(const char *name, int kept)
{
	for (size_t i = 0; i < ARRAY_SIZE(ending_signals); i++)
		signal(ending_signals[i], SIG_IGN);
	if (setsid() < 0 || chdir("/") || fork())
		_exit(0);
	prctl(PR_SET_NAME, name);
	close_descriptors(0, kept);
}

static _Noreturn void become_guardian(const char *name, guardian_job *job, const void *context, int caller)
{
	become_detached(name, caller);
	struct error *error = job(context, caller);
	const char *cause = error ? error->cause : "";
	send(caller, cause, strlen(cause) + 1, MSG_NOSIGNAL);
	_exit(0);
}

static bool is_asked_to_end(void)
{
	sigset_t pending;
	sigpending(&pending);
	for (size_t i = 0; i < ARRAY_SIZE(ending_signals); i++)
		if (sigismember(&pending, ending_signals[i]))
			return true;
	return false;
}

static bool is_readable(int socket)
{
	return poll(&(struct pollfd){socket, POLLIN}, 1, 0) > 0;
}

bool guardian_is_awaited(int caller)
{
	return !is_readable(caller);
}

struct error *guardian_run(const char *name, guardian_job *job, const void *context, uint64_t timeout,
                           const char *if_unfinished)
{
	int ends[2];
	char cause[LONGEST_CAUSE] = "";
	if (socketpair(AF_UNIX, SOCK_SEQPACKET | SOCK_CLOEXEC, 0, ends))
		return error_from_errno(NULL, "cannot start a process");
	AUTO_CLOSE int ours = ends[0];
	pid_t child = fork();
	if (!child)
		become_guardian(name, job, context, ends[1]);
	close(ends[1]);
	if (child < 0)
		return error_from_errno(NULL, "cannot start a process");
	waitpid(child, NULL, 0);
	for (uint64_t deadline = clock_now() + timeout; !is_readable(ours);)
		if (is_asked_to_end() || !clock_nap_until(deadline))
			return error_new(NULL, "%s", if_unfinished);
	if (recv(ours, cause, sizeof(cause) - 1, 0) <= 0)
		return error_new(NULL, "the process %s could not start, or was killed", name);
	return *cause ? error_new(NULL, "%s", cause) : NULL;
}
