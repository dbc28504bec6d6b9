#include "convert/record/launch.h"

#include <errno.h>
#include <sys/socket.h>
#include <sys/wait.h>
#include <unistd.h>

#include "convert/record/agents.h"

enum { STATUS_NOT_EXECUTABLE = 126, STATUS_NOT_FOUND = 127 };

/* Ours goes first, so that it sees all code, and the user's own words are kept after it. */
static void prepend_to_variable(const char *name, const char *ours, char separator)
{
	const char *theirs = getenv(name);
	AUTO_FREE char *both = theirs && *theirs ? xformat("%s%c%s", ours, separator, theirs) : xstrdup(ours);
	setenv(name, both, true);
}

/* The last option counts, so a recorder below another one gets its own command's agents. */
static void bring_agents_in(const char *agent_option)
{
	const char *theirs = getenv("JITAGENT_OPTIONS");
	AUTO_FREE char *options =
		theirs && *theirs ? xformat("%s,%s", theirs, agent_option) : xstrdup(agent_option);
	setenv("JITAGENT_OPTIONS", options, true);
	for (const struct agent *agent = agents; agent->runtime; agent++) {
		AUTO_FREE char *path = NULL;
		error_free(agent_find(agent, &path));
		if (path)
			agent->bring_in(path, prepend_to_variable);
	}
}

static _Noreturn void run_child(int gate, char *const *command, const char *agent_option,
                                const struct inheritance *inheritance)
{
	char go;
	bring_agents_in(agent_option);
	if (read(gate, &go, 1) != 1)
		_exit(EXIT_FAILURE);
	setrlimit(RLIMIT_NOFILE, &inheritance->open_files);
	signal(SIGCHLD, inheritance->ignores_children ? SIG_IGN : SIG_DFL);
	sigprocmask(SIG_SETMASK, &inheritance->signal_mask, NULL);
	execvp(command[0], command);
	int cause = errno;
	send(gate, &cause, sizeof(cause), MSG_NOSIGNAL);
	_exit(cause == ENOENT ? STATUS_NOT_FOUND : STATUS_NOT_EXECUTABLE);
}

struct error *launch_prepare(struct launch *launch, char *const *command, const char *agent_option,
                             const struct inheritance *inheritance)
{
	int ends[2];
	if (socketpair(AF_UNIX, SOCK_STREAM | SOCK_CLOEXEC, 0, ends))
		return error_from_errno(command[0], "cannot run it");
	AUTO_CLOSE int ours = ends[0], theirs = ends[1];
	pid_t pid = fork();
	if (pid < 0)
		return error_from_errno(command[0], "cannot run it");
	if (!pid) {
		close(ours);
		run_child(theirs, command, agent_option, inheritance);
	}
	*launch = (struct launch){command[0], pid, fd_take(&ours)};
	return NULL;
}

struct error *launch_release(struct launch *launch)
{
	AUTO_CLOSE int gate = fd_take(&launch->gate);
	int cause;
	send(gate, "", 1, MSG_NOSIGNAL);
	if (read(gate, &cause, sizeof(cause)) != sizeof(cause))
		return NULL;
	waitpid(launch->pid, &launch->status, 0);
	launch->pid = 0;
	errno = cause;
	return error_from_errno(launch->program, "cannot run it");
}

bool launch_has_ended(struct launch *launch)
{
	if (launch->pid && waitpid(launch->pid, &launch->status, WNOHANG))
		launch->pid = 0;
	return !launch->pid;
}

void launch_cancel(struct launch *launch)
{
	if (!launch->pid || launch->gate < 0)
		return;
	close_indirect(&launch->gate);
	waitpid(launch->pid, NULL, 0);
	launch->pid = 0;
}
