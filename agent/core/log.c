#include "agent/core/log.h"

#include <errno.h>
#include <stdarg.h>
#include <stdio.h>
#include <unistd.h>

void agent_log(const char *format, ...)
{
	int saved_errno = errno;
	char text[1024];
	va_list arguments;
	va_start(arguments, format);
	vsnprintf(text, sizeof(text), format, arguments);
	va_end(arguments);
	for (char *at = text; *at; at++)
		if ((unsigned char)*at < ' ')
			*at = '?';
	/* Not through stderr's stream: the host may hold its lock, or have made it buffered. */
	dprintf(STDERR_FILENO, "jitagent: %s\n", text);
	errno = saved_errno;
}
