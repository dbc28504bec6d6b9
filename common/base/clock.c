#include "common/base/clock.h"

#include <errno.h>
#include <fcntl.h>
#include <stdbool.h>
#include <stdlib.h>
#include <string.h>
#include <sys/stat.h>
#include <sys/syscall.h>
#include <unistd.h>

/* The time namespace's offset, and how far the wall clock was ahead of the monotonic one when it was read. */
static _Atomic uint64_t namespace_offset, wall_clock_lead;

/* After unshare(2), /proc tells the offsets of the namespace that the children will have. */
static bool has_unshared(void)
{
	struct stat own, childrens;
	return !stat("/proc/self/ns/time", &own) && !stat("/proc/self/ns/time_for_children", &childrens) &&
	       own.st_ino != childrens.st_ino;
}

/* The file starts with "monotonic SECONDS NANOSECONDS". If it cannot be read, as after a chroot, the last
 * offset is the best that is known. libc's open, read and close would be points of cancellation. */
static void read_namespace_offset(void)
{
	char text[64] = "", *rest;
	long fd = syscall(SYS_openat, AT_FDCWD, "/proc/self/timens_offsets", O_RDONLY | O_CLOEXEC);
	if (fd < 0)
		return;
	long size = syscall(SYS_read, fd, text, sizeof(text) - 1);
	syscall(SYS_close, fd);
	if (size <= 0 || has_unshared())
		return;
	uint64_t seconds = strtoll(text + strcspn(text, " "), &rest, 10);
	namespace_offset = seconds * SECOND + strtoll(rest, NULL, 10);
}

/* The offset changes without notice when a process is restored from a checkpoint, or forked into another
 * namespace. No namespace shifts the wall clock, so either shows as a step between the two clocks, which
 * otherwise run alike. */
uint64_t clock_now(void)
{
	uint64_t now = clock_read(CLOCK_MONOTONIC), lead = clock_read(CLOCK_REALTIME) - now;
	if (lead - wall_clock_lead + MILLISECOND > 2 * MILLISECOND) {
		int saved_errno = errno;
		read_namespace_offset();
		wall_clock_lead = lead;
		errno = saved_errno;
	}
	return now - namespace_offset;
}
