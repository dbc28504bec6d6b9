#include "convert/record/agents/launch.h"

#include <errno.h>
#include <sys/socket.h>
#include <sys/wait.h>
#include <unistd.h>

#include "common/control/handover.h"
#include "common/control/musl.h"
#include "common/control/note.h"
#include "convert/record/agents/agents.h"

enum { STATUS_NOT_EXECUTABLE = 126, STATUS_NOT_FOUND = 127 };

/* Keeps the variable's present value, and adds ours after it. */
static void append_to_variable(const char *name, const char *ours, char separator)
{
	const char *theirs = getenv(name);
	AUTO_FREE char *both = theirs && *theirs ? xformat("%s%c%s", theirs, separator, ours) : xstrdup(ours);
	setenv(name, both, true);
}

/* Nested recorders share one copy of the library. LD_PRELOAD has no quoting, so a path with spaces is found
 * through LD_LIBRARY_PATH instead. */
static void preload(const char *path)
{
	if (handover_entry(environ, &(size_t){0}))
		return;
	bool has_blanks = strchr(path, ' ');
	AUTO_FREE char *folder = path_folder(path);
	if (has_blanks)
		append_to_variable("LD_LIBRARY_PATH", folder, ':');
	append_to_variable("LD_PRELOAD", has_blanks ? PRELOAD_FILE : path, ':');
}

static void export_path(const char *variable, const struct agent *agent, typeof(agent_find) *find)
{
	AUTO_FREE char *path = NULL;
	error_free(find(agent, &path));
	if (path)
		setenv(variable, path, true);
}

/* The last of the agents' options wins, so with nested recorders an agent connects to the innermost. */
static void set_agent_environment(const char *agent_option)
{
	AUTO_FREE char *library = NULL;
	append_to_variable("JITAGENT_OPTIONS", agent_option, ',');
	struct error *error = preload_find(&library);
	if (error) {
		AUTO_FREE char *text = error_into_text(error);
		note_send(environ, 0, program_invocation_name, "no agent is loaded below it: ", text, NULL);
		return;
	}
	preload(library);
	for (const struct agent *const *agent = agents; *agent; agent++) {
		AUTO_FREE char *musl_variable = xformat("%s" MUSL_VARIABLE_SUFFIX, (*agent)->variable);
		export_path((*agent)->variable, *agent, agent_find);
		export_path(musl_variable, *agent, agent_find_for_musl);
	}
}

static int call_exec(const struct program_start *start, char *const *environment)
{
	return execvpe(start->program, start->arguments, environment);
}

static _Noreturn void run_child(int gate, char *const *command, const char *agent_option,
                                const struct inheritance *inheritance)
{
	char go;
	set_agent_environment(agent_option);
	if (read(gate, &go, 1) != 1)
		_exit(EXIT_FAILURE);
	setrlimit(RLIMIT_NOFILE, &inheritance->open_files);
	signal(SIGCHLD, inheritance->ignores_children ? SIG_IGN : SIG_DFL);
	sigprocmask(SIG_SETMASK, &inheritance->signal_mask, NULL);
	handover_run(&(struct program_start){call_exec, command[0], command, true}, environ, "");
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
