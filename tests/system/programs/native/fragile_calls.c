/* A Ruby extension whose threads alternate between work and calls that a stop would make fail or cut short.
 * Once its input ends, it prints how many calls it has made, and how many of each kind went wrong. */
#include <pthread.h>
#include <signal.h>
#include <stdatomic.h>
#include <stdbool.h>
#include <stdio.h>
#include <sys/epoll.h>
#include <sys/socket.h>
#include <time.h>
#include <unistd.h>

#include <errno.h>

enum { MILLISECOND = 1000000, LONGEST_WORK = 300000, WRITE_SIZE = 1 << 20, READ_SIZE = 1 << 14 };

static atomic_long calls, failed, ended_early, cut_short;
static int pipe_ends[2];

static long now(void)
{
	struct timespec time;
	clock_gettime(CLOCK_MONOTONIC, &time);
	return time.tv_sec * 1000 * MILLISECOND + time.tv_nsec;
}

__attribute__((noinline)) static void work_for(long nanoseconds)
{
	for (long end = now() + nanoseconds; now() < end;)
		;
}

static void *wait_with_timeouts(void *unused)
{
	int poller = epoll_create1(0), sockets[2];
	sigset_t none;
	sigemptyset(&none);
	socketpair(AF_UNIX, SOCK_STREAM, 0, sockets);
	setsockopt(sockets[0], SOL_SOCKET, SO_RCVTIMEO, &(struct timeval){0, 1000}, sizeof(struct timeval));
	for (unsigned round = 0;; round++, calls++) {
		work_for(now() % LONGEST_WORK);
		long start = now(), result;
		bool has_exact_timeout = round % 16;
		if (!has_exact_timeout)
			result = recv(sockets[0], &(char){0}, 1, 0);
		else if (round % 2)
			result = epoll_wait(poller, &(struct epoll_event){0}, 1, 1);
		else
			result = sigtimedwait(&none, NULL, &(struct timespec){0, MILLISECOND});
		failed += result < 0 && errno != EAGAIN;
		ended_early += has_exact_timeout && now() - start < MILLISECOND;
	}
	return NULL;
}

static void *write_much(void *unused)
{
	static const char zeros[WRITE_SIZE];
	for (;; calls++) {
		work_for(MILLISECOND);
		cut_short += write(pipe_ends[1], zeros, sizeof(zeros)) != sizeof(zeros);
	}
	return NULL;
}

static void *read_slowly(void *unused)
{
	static char bytes[READ_SIZE];
	while (read(pipe_ends[0], bytes, sizeof(bytes)) > 0)
		usleep(1);
	return NULL;
}

void Init_fragile_calls(void);

void Init_fragile_calls(void)
{
	void *(*const jobs[])(void *) = {wait_with_timeouts, wait_with_timeouts, write_much, read_slowly};
	pthread_t thread;
	if (pipe(pipe_ends))
		return;
	for (size_t i = 0; i < sizeof(jobs) / sizeof(*jobs); i++)
		pthread_create(&thread, NULL, jobs[i], NULL);
	puts("ready");
	fflush(stdout);
	getchar();
	printf("%ld %ld %ld %ld\n", calls, failed, ended_early, cut_short);
	fflush(stdout);
}
