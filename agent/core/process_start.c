#include "agent/core/process_start.h"

#include <errno.h>
#include <fcntl.h>
#include <stdlib.h>
#include <string.h>
#include <unistd.h>

#include "common/base/alloc.h"
#include "common/base/clock.h"

enum { NAME_FIELD = 2, START_TIME_FIELD = 22, LONGEST_STAT = 1024 };

/* Clock ticks from the boot to the process's start, or 0. */
static uint64_t read_start_ticks(void)
{
	char text[LONGEST_STAT] = "";
	int fd = open("/proc/self/stat", O_RDONLY | O_CLOEXEC);
	if (fd < 0)
		return 0;
	const char *at = read(fd, text, sizeof(text) - 1) > 0 ? strrchr(text, ')') : NULL;
	close(fd);
	for (int field = NAME_FIELD; at && field < START_TIME_FIELD; field++)
		at = strchr(at + 1, ' ');
	return at ? strtoull(at, NULL, 10) : 0;
}

uint64_t process_start_time(void)
{
	int host_errno = errno;
	uint64_t ticks = read_start_ticks(), uptime = clock_read(CLOCK_BOOTTIME);
	uint64_t start = ticks ? (ticks + 1) * (SECOND / sysconf(_SC_CLK_TCK)) : uptime;
	errno = host_errno;
	return clock_read(CLOCK_REALTIME) - (uptime - MIN(start, uptime));
}
