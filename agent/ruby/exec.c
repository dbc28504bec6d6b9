#include "agent/ruby/exec.h"

#include <signal.h>
#include <stdarg.h>
#include <unistd.h>

#include "agent/core/control.h"
#include "agent/core/imports.h"

/* Ruby passes lists only to run `sh -c`. */
enum { LONGEST_LIST = 16 };

static int diverted_execve(const char *path, char *const *arguments, char *const *environment)
{
	/* A recorder that is stopped cannot comply. The new program then inherits that the signal is
	 * ignored. */
	if (!control_leave_recorder())
		signal(SIGTRAP, SIG_IGN);
	return execve(path, arguments, environment);
}

static int diverted_execv(const char *path, char *const *arguments)
{
	return diverted_execve(path, arguments, environ);
}

static int exec_list(const char *path, char *first, va_list rest, bool has_environment)
{
	char *arguments[LONGEST_LIST + 1] = {first};
	for (size_t i = 1; i < LONGEST_LIST && arguments[i - 1]; i++)
		arguments[i] = va_arg(rest, char *);
	return diverted_execve(path, arguments, has_environment ? va_arg(rest, char **) : environ);
}

static int diverted_execl(const char *path, char *first, ...)
{
	va_list rest;
	va_start(rest, first);
	int result = exec_list(path, first, rest, false);
	va_end(rest);
	return result;
}

static int diverted_execle(const char *path, char *first, ...)
{
	va_list rest;
	va_start(rest, first);
	int result = exec_list(path, first, rest, true);
	va_end(rest);
	return result;
}

bool exec_guard_install(const struct dl_phdr_info *ruby)
{
	import_divert(ruby, "execv", diverted_execv);
	import_divert(ruby, "execl", diverted_execl);
	import_divert(ruby, "execle", diverted_execle);
	return import_divert(ruby, "execve", diverted_execve);
}
