#include "agent/core/log.h"

#include <errno.h>
#include <signal.h>
#include <stdarg.h>
#include <stdio.h>
#include <string.h>
#include <sys/syscall.h>
#include <unistd.h>

/* A write to a pipe with no reader, or past the limit on a file's size, raises a signal that ends most hosts.
 * It goes to the writing thread, which takes it back before it is delivered. */
static void write_without_signals(const char *text, size_t size)
{
	sigset_t raised, hosts, pending;
	sigemptyset(&raised);
	sigaddset(&raised, SIGPIPE);
	sigaddset(&raised, SIGXFSZ);
	pthread_sigmask(SIG_BLOCK, &raised, &hosts);
	sigpending(&pending);
	/* Not through stderr's stream: the host may hold its lock, or have made it buffered. */
	if (syscall(SYS_write, STDERR_FILENO, text, size) < 0 && (errno == EPIPE || errno == EFBIG)) {
		int number = errno == EPIPE ? SIGPIPE : SIGXFSZ;
		sigdelset(&raised, SIGPIPE + SIGXFSZ - number);
		if (!sigismember(&pending, number))
			sigtimedwait(&raised, NULL, &(struct timespec){0});
	}
	pthread_sigmask(SIG_SETMASK, &hosts, NULL);
}

void agent_log(const char *format, ...)
{
	int saved_errno = errno;
	char text[1024] = "jitagent: ";
	size_t size = strlen(text);
	va_list arguments;
	va_start(arguments, format);
	vsnprintf(text + size, sizeof(text) - size, format, arguments);
	va_end(arguments);
	for (; text[size]; size++)
		if ((unsigned char)text[size] < ' ')
			text[size] = '?';
	text[size++] = '\n';
	write_without_signals(text, size);
	errno = saved_errno;
}
