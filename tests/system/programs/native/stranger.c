/* Makes its own jitdump and perf map, awkward in the way that its arguments say, and announces the dump.
 *
 *     stranger SECONDS link TARGET    the journal and the map are links to TARGET
 *     stranger SECONDS pipe           they are pipes
 *     stranger SECONDS holes          they have 1 GiB, nearly all of it a hole
 *
 * It prints its pid. */
#include <fcntl.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/mman.h>
#include <sys/stat.h>
#include <unistd.h>

#ifndef MARK
#define MARK ""
#endif

__attribute__((used, section(".mark"))) static const char mark[] = MARK;

static int make(const char *path, char **how)
{
	if (!strcmp(how[0], "link"))
		return symlink(how[1], path);
	if (!strcmp(how[0], "pipe"))
		return mkfifo(path, 0600);
	int fd = open(path, O_WRONLY | O_CREAT | O_EXCL, 0600);
	return write(fd, "1 1 a\n", 6) != 6 || ftruncate(fd, 1 << 30);
}

int main(int argc, char **argv)
{
	char dump[64], journal[64], map[64];
	snprintf(dump, sizeof(dump), "jit-%d.dump", getpid());
	snprintf(journal, sizeof(journal), "jit-%d.journal", getpid());
	snprintf(map, sizeof(map), "/tmp/perf-%d.map", getpid());
	printf("%d\n", getpid());
	int fd = open(dump, O_RDWR | O_CREAT, 0600);
	if (argc < 3 || make(journal, argv + 2) || make(map, argv + 2) || write(fd, "its own", 7) != 7 ||
	    mmap(NULL, 1, PROT_READ | PROT_EXEC, MAP_PRIVATE, fd, 0) == MAP_FAILED)
		return 1;
	return usleep((useconds_t)(strtod(argv[1], NULL) * 1e6));
}
