/* A native library that treats its process as its own, as crash reporters and daemons do. It can be loaded by
 * Java, Node and Ruby, and acts as it is loaded. MEDDLE says how:
 *   take   installs a crash handler for every signal
 *   reset  gives every signal its default action
 *   block  blocks every signal in this thread
 *   close  closes every socket and file, and puts a file of its own at those numbers; it spares files that
 * are open only for reading, such as a JVM's classes */
#include <fcntl.h>
#include <signal.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/stat.h>
#include <unistd.h>

enum { CRASH_STATUS = 70, MOST_DESCRIPTORS = 2048 };

static int own_file = -1, reused[MOST_DESCRIPTORS], reused_count;

/* The runtimes raise these themselves. */
static int is_the_runtimes(int number)
{
	return number == SIGSEGV || number == SIGBUS || number == SIGFPE || number == SIGILL ||
	       number == SIGUSR2 || number == SIGPIPE || number == SIGCHLD || number == SIGVTALRM;
}

static void crash(int number)
{
	dprintf(STDERR_FILENO, "crashed with signal %d\n", number);
	_exit(CRASH_STATUS);
}

static void take_over_descriptors(void)
{
	struct stat status;
	own_file = open("own-file", O_CREAT | O_WRONLY, 0600);
	for (int fd = STDERR_FILENO + 1; fd < MOST_DESCRIPTORS; fd++)
		if (fd != own_file && (fcntl(fd, F_GETFL) & O_ACCMODE) != O_RDONLY && !fstat(fd, &status) &&
		    (S_ISREG(status.st_mode) || S_ISSOCK(status.st_mode)))
			reused[reused_count++] = dup2(own_file, fd);
}

__attribute__((destructor)) static void report(void)
{
	struct stat status;
	if (!fstat(own_file, &status))
		printf("%ld bytes in our file\n", (long)status.st_size);
	while (reused_count)
		if (fcntl(reused[--reused_count], F_GETFD) < 0)
			puts("one of our descriptors is closed");
}

__attribute__((constructor)) static void meddle(void)
{
	const char *how = getenv("MEDDLE") ?: "";
	sigset_t all;
	sigemptyset(&all);
	for (int number = 1; number <= SIGRTMAX; number++) {
		if (is_the_runtimes(number))
			continue;
		sigaddset(&all, number);
		if (!strcmp(how, "take") || !strcmp(how, "reset"))
			signal(number, strcmp(how, "take") ? SIG_DFL : crash);
	}
	if (!strcmp(how, "block"))
		pthread_sigmask(SIG_BLOCK, &all, NULL);
	if (!strcmp(how, "close"))
		take_over_descriptors();
}

void Init_meddler(void)
{
}

void *napi_register_module_v1(void *environment, void *exports)
{
	return exports;
}
