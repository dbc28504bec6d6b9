/* Usage: demanding [LIBRARY]. Handles signals, forks and execs, and blocks, always after some work, and
 * prints what happened. With a library, it loads that and then only works. */
#include <dlfcn.h>
#include <errno.h>
#include <poll.h>
#include <signal.h>
#include <stdio.h>
#include <stdlib.h>
#include <sys/epoll.h>
#include <sys/wait.h>
#include <time.h>
#include <unistd.h>

static volatile sig_atomic_t handled[NSIG];

static void work(double seconds)
{
	for (clock_t end = clock() + (clock_t)(seconds * CLOCKS_PER_SEC); clock() < end;)
		continue;
}

static void count(int number)
{
	handled[number]++;
}

static void handle_signals(void)
{
	for (int number = 1; number < NSIG; number++)
		if (number != SIGCHLD && signal(number, count) != SIG_ERR)
			raise(number);
	work(0.05);
	for (int number = 1; number < NSIG; number++)
		printf("%d", handled[number]);
	puts(" signals");
}

static void start_child(const char *program)
{
	int status;
	if (!fork()) {
		execlp(program, program, "-c", "ls /proc/$$/fd; exec grep ^Sig[BI] /proc/self/status", NULL);
		_exit(errno);
	}
	work(0.02);
	wait(&status);
	printf("%s: %#x\n", program, status);
}

static void block(void)
{
	int events = epoll_create1(0), interrupted = 0;
	for (int i = 0; i < 30; i++) {
		work(0.002);
		interrupted += epoll_wait(events, &(struct epoll_event){0}, 1, 1) < 0;
		interrupted += poll(NULL, 0, 1) < 0;
		interrupted += usleep(500) < 0;
	}
	printf("%d calls were interrupted\n", interrupted);
}

int main(int argc, char **argv)
{
	setvbuf(stdout, NULL, _IOLBF, 0);
	if (argc > 1 && dlopen(argv[1], RTLD_NOW)) {
		work(0.2);
		return 3;
	}
	printf("dlerror is %s\n",
	       getenv("RUBYLIB") || getenv("NODE_CHANNEL_FD") || dlerror() ? "set" : "clear");
	handle_signals();
	start_child("sh");
	start_child("no-such-program");
	block();
	execl("/nowhere", "nowhere", NULL);
	perror("/nowhere");
	work(0.05);
	return execl("/bin/sh", "sh", "-c", "exit 3", NULL);
}
