/* Preloaded, it lists each single page that is read from the file $SPY_ON. */
#include <stdio.h>
#include <stdlib.h>
#include <sys/stat.h>
#include <sys/syscall.h>
#include <unistd.h>

/* NOLINTNEXTLINE(readability-inconsistent-declaration-parameter-name) */
ssize_t pread(int fd, void *target, size_t size, off_t offset)
{
	const char *path = getenv("SPY_ON");
	struct stat watched, read_from;
	if (size == 4096 && path && !stat(path, &watched) && !fstat(fd, &read_from) &&
	    watched.st_ino == read_from.st_ino)
		fprintf(stderr, "page %lld\n", (long long)offset);
	return syscall(SYS_pread64, fd, target, size, offset);
}
