/* libc's ways to start a program, each of which goes through handover_run. */
#include <errno.h>
#include <limits.h>
#include <spawn.h>
#include <stdarg.h>
#include <stdio.h>
#include <stdlib.h>
#include <unistd.h>

#include "agent/preload/preload.h"
#include "common/control/environment.h"
#include "common/control/handover.h"

/* Before glibc 2.34, and in musl, no header has it. */
int execveat(int, const char *, char *const[], char *const[], int); /* NOLINT */

static struct {
	typeof(execve) *execve, *execvpe;
	typeof(fexecve) *fexecve;
	typeof(execveat) *execveat;
	typeof(posix_spawn) *posix_spawn, *posix_spawnp;
	typeof(system) *system;
	typeof(popen) *popen;
} next;

/* A copy, since a program that sets its title writes over its first environment. */
static char own_entry[PATH_MAX];

/* Each function calls this too, since another library's constructor may start a program before ours runs. */
void exec_prepare(void)
{
	if (next.execve)
		return;
	size_t length;
	const char *entry = handover_entry(environ, &length);
	if (entry && length < sizeof(own_entry))
		memcpy(own_entry, entry, length);
	next.execvpe = next_function("execvpe");
	next.fexecve = next_function("fexecve");
	next.execveat = next_function("execveat");
	next.posix_spawn = next_function("posix_spawn");
	next.posix_spawnp = next_function("posix_spawnp");
	next.system = next_function("system");
	next.popen = next_function("popen");
	next.execve = next_function("execve");
}

static int run(const struct program_start *start, char *const *environment)
{
	exec_prepare();
	return handover_run(start, environment, own_entry);
}

static int call_exec(const struct program_start *start, char *const *environment)
{
	return (start->searches_path ? next.execvpe : next.execve)(start->program, start->arguments,
	                                                           environment);
}

static int exec(const char *program, bool searches_path, char *const *arguments, char *const *environment)
{
	return run(&(struct program_start){call_exec, program, arguments, searches_path}, environment);
}

EXPORT int execve(const char *path, char *const argv[], char *const envp[])
{
	return exec(path, false, argv, envp);
}

EXPORT int execv(const char *path, char *const argv[])
{
	return exec(path, false, argv, environ);
}

EXPORT int execvpe(const char *file, char *const argv[], char *const envp[])
{
	return exec(file, true, argv, envp);
}

EXPORT int execvp(const char *file, char *const argv[])
{
	return exec(file, true, argv, environ);
}

enum list_form { LIST_PLAIN, LIST_SEARCHES_PATH, LIST_HAS_ENVIRONMENT };

static int exec_list(const char *program, enum list_form form, const char *first, va_list rest)
{
	size_t count = 0;
	va_list counted;
	va_copy(counted, rest);
	for (const char *argument = first; argument; argument = va_arg(counted, const char *))
		count++;
	va_end(counted);
	char *arguments[count + 1];
	arguments[0] = (char *)first;
	for (size_t i = 1; i <= count; i++)
		arguments[i] = va_arg(rest, char *);
	return exec(program, form == LIST_SEARCHES_PATH, arguments,
	            form == LIST_HAS_ENVIRONMENT ? va_arg(rest, char **) : environ);
}

#define DEFINE_EXEC_OF_LIST(name, form)                              \
	EXPORT int name(const char *program, const char *first, ...) \
	{                                                            \
		va_list rest;                                        \
		va_start(rest, first);                               \
		int result = exec_list(program, form, first, rest);  \
		va_end(rest);                                        \
		return result;                                       \
	}

DEFINE_EXEC_OF_LIST(execl, LIST_PLAIN)
DEFINE_EXEC_OF_LIST(execlp, LIST_SEARCHES_PATH)
DEFINE_EXEC_OF_LIST(execle, LIST_HAS_ENVIRONMENT)

struct descriptor_details {
	int fd;
	const char *path; /* NULL for fexecve */
	int flags;
};

static int call_exec_by_descriptor(const struct program_start *start, char *const *environment)
{
	const struct descriptor_details *details = start->details;
	if (!details->path)
		return next.fexecve(details->fd, start->arguments, environment);
	if (next.execveat)
		return next.execveat(details->fd, details->path, start->arguments, environment,
		                     details->flags);
	errno = ENOSYS;
	return -1;
}

EXPORT int execveat(int fd, const char *path, char *const argv[], char *const envp[], int flags)
{
	const struct descriptor_details details = {fd, path, flags};
	return run(&(struct program_start){call_exec_by_descriptor, NULL, argv, .details = &details}, envp);
}

EXPORT int fexecve(int fd, char *const argv[], char *const envp[])
{
	const struct descriptor_details details = {fd};
	return run(&(struct program_start){call_exec_by_descriptor, NULL, argv, .details = &details}, envp);
}

struct spawn_details {
	const posix_spawn_file_actions_t *actions;
	const posix_spawnattr_t *attributes;
};

static int call_spawn(const struct program_start *start, char *const *environment)
{
	const struct spawn_details *details = start->details;
	return (start->searches_path ? next.posix_spawnp
	                             : next.posix_spawn)(start->child, start->program, details->actions,
	                                                 details->attributes, start->arguments, environment);
}

#define DEFINE_SPAWN(name, searches_path)                                                             \
	EXPORT int name(pid_t *child, const char *program, const posix_spawn_file_actions_t *actions, \
	                const posix_spawnattr_t *attributes, char *const argv[], char *const envp[])  \
	{                                                                                             \
		pid_t unwanted;                                                                       \
		const struct spawn_details details = {actions, attributes};                           \
		return run(&(struct program_start){call_spawn, program, argv, searches_path,          \
		                                   child ?: &unwanted, &details},                     \
		           envp);                                                                     \
	}

DEFINE_SPAWN(posix_spawn, false)
DEFINE_SPAWN(posix_spawnp, true)

static int adopt_list(const struct program_start *start, char *const *environment)
{
	if (environment == environ)
		return 0;
	const char *list = environment_value(environment, "LD_PRELOAD");
	return list ? setenv("LD_PRELOAD", list, true) : unsetenv("LD_PRELOAD");
}

/* system and popen take no environment, so a change has to be made to the process's own. */
static void prepare_for_shell(void)
{
	exec_prepare();
	handover_run(&(struct program_start){adopt_list, "/bin/sh"}, environ, "");
}

EXPORT int system(const char *command)
{
	prepare_for_shell();
	return next.system(command);
}

EXPORT FILE *popen(const char *command, const char *modes)
{
	prepare_for_shell();
	return next.popen(command, modes);
}
