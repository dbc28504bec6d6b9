/* Usage: starter USER PROGRAM. Becomes that user, and starts the program in each way that libc has, with the
 * way's name as its argument. The last way is to start a program that does not exist. */
#include <fcntl.h>
#include <spawn.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/wait.h>
#include <unistd.h>

static void start(char *way, char *program)
{
	char *arguments[] = {program, way, NULL}, command[4096];
	pid_t child;
	snprintf(command, sizeof(command), "%s %s", program, way);
	if (!strcmp(way, "execl"))
		execl(program, program, way, NULL);
	else if (!strcmp(way, "execlp"))
		execlp(program, program, way, NULL);
	else if (!strcmp(way, "execle"))
		execle(program, program, way, NULL, environ);
	else if (!strcmp(way, "execv"))
		execv(program, arguments);
	else if (!strcmp(way, "execve"))
		execve(program, arguments, environ);
	else if (!strcmp(way, "execvp"))
		execvp(program, arguments);
	else if (!strcmp(way, "execvpe"))
		execvpe(program, arguments, environ);
	else if (!strcmp(way, "execveat"))
		execveat(AT_FDCWD, program, arguments, environ, 0);
	else if (!strcmp(way, "fexecve"))
		fexecve(open(program, O_RDONLY), arguments, environ);
	else if (!strcmp(way, "posix_spawn"))
		_exit(posix_spawn(&child, program, NULL, NULL, arguments, environ) || wait(NULL) != child);
	else if (!strcmp(way, "posix_spawnp"))
		_exit(posix_spawnp(NULL, program, NULL, NULL, arguments, environ) || wait(NULL) < 0);
	else if (!strcmp(way, "system"))
		_exit(system(command) != 0);
	else if (!strcmp(way, "popen"))
		_exit(pclose(popen(command, "w")) != 0);
	else
		execvp(way, arguments);
	perror(way);
	_exit(0);
}

int main(int argc, char **argv)
{
	static char *const ways[] = {"execl",        "execlp",  "execle",   "execv",          "execve",
	                             "execvp",       "execvpe", "execveat", "fexecve",        "posix_spawn",
	                             "posix_spawnp", "system",  "popen",    "no-such-program"};
	int status = argc != 3 || setuid(strtol(argv[1], NULL, 10));
	for (size_t i = 0; i < sizeof(ways) / sizeof(*ways) && !status; i++) {
		if (!fork())
			start(ways[i], argv[2]);
		wait(&status);
	}
	return status != 0;
}
