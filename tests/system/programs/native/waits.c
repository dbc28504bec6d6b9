/* waits MODE SECONDS [COUNT]: threads that wait in known ways. It prints "ready" once they do, and its
 * findings at the end. */
#include <errno.h>
#include <poll.h>
#include <pthread.h>
#include <semaphore.h>
#include <stdbool.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/epoll.h>
#include <sys/prctl.h>
#include <sys/socket.h>
#include <time.h>
#include <unistd.h>

#ifdef __clang__
#define NAMED __attribute__((noinline, disable_tail_calls))
#else
#define NAMED __attribute__((noipa, optimize("no-optimize-sibling-calls")))
#endif

static long long deadline;
static _Atomic long calls, disturbed;
static pthread_mutex_t mutex = PTHREAD_MUTEX_INITIALIZER;
static int unwritten_pipe[2];

static long long now(void)
{
	struct timespec time;
	clock_gettime(CLOCK_MONOTONIC, &time);
	return time.tv_sec * 1000000000LL + time.tv_nsec;
}

static void nap(long microseconds)
{
	nanosleep(&(struct timespec){microseconds / 1000000, microseconds % 1000000 * 1000}, NULL);
}

static NAMED void compute(long microseconds)
{
	for (long long end = now() + microseconds * 1000; now() < end;)
		continue;
}

static pthread_t start(void *(*body)(void *), void *argument)
{
	pthread_t thread;
	pthread_attr_t attributes;
	pthread_attr_init(&attributes);
	pthread_attr_setstacksize(&attributes, 1 << 17);
	if (pthread_create(&thread, &attributes, body, argument))
		exit(1);
	return thread;
}

static void announce(void)
{
	puts("ready");
	fflush(stdout);
}

/* Threads that never wake. */

static NAMED void *at_lock(void *unused)
{
	pthread_mutex_lock(&mutex);
	return NULL;
}

static NAMED void *at_pipe(void *unused)
{
	char byte;
	return (void *)read(unwritten_pipe[0], &byte, 1);
}

static NAMED void *in_sleep(void *unused)
{
	nap(3600000000L);
	return NULL;
}

/* Its frame has no fixed size, and libc's read does not save the frame pointer. */
static NAMED void with_growing_frame(size_t size)
{
	char bytes[size];
	(void)!read(unwritten_pipe[0], bytes, size);
}

static NAMED void *above_growing_frame(void *unused)
{
	with_growing_frame(1000);
	return NULL;
}

/* JDK 8 reads from a socket into such a buffer. */
static NAMED void below_large_frame(void)
{
	char bytes[1 << 16];
	(void)!read(unwritten_pipe[0], bytes, sizeof(bytes));
}

static NAMED void *above_large_frame(void *unused)
{
	below_large_frame();
	return NULL;
}

static void stay_blocked(long count)
{
	pthread_mutex_lock(&mutex);
	start(at_lock, NULL);
	start(at_pipe, NULL);
	start(above_growing_frame, NULL);
	start(above_large_frame, NULL);
	do
		start(in_sleep, NULL);
	while (--count > 0);
	announce();
	nap((deadline - now()) / 1000);
}

/* Threads that report how long they have lived. */

static void *live(void *share)
{
	long long birth = now();
	while (now() < deadline) {
		compute((long)share * 30);
		nap(3000 - (long)share * 29);
	}
	printf("%d %lld\n", gettid(), now() - birth);
	return NULL;
}

static void live_side_by_side(void)
{
	pthread_t threads[] = {start(live, (void *)0), start(live, (void *)20), start(live, (void *)100)};
	for (int i = 0; i < 3; i++)
		pthread_join(threads[i], NULL);
}

/* Calls that a signal would end, even with SA_RESTART. */

static void *be_patient(void *which)
{
	enum { MILLISECONDS = 7 };
	int epoll = epoll_create1(0), sockets[2];
	socketpair(AF_UNIX, SOCK_STREAM, 0, sockets);
	setsockopt(sockets[0], SOL_SOCKET, SO_RCVTIMEO, &(struct timeval){0, 4 * MILLISECONDS * 1000},
	           sizeof(struct timeval));
	for (long long before; (before = now()) < deadline; calls++) {
		errno = 0;
		if (which == (void *)0)
			epoll_wait(epoll, &(struct epoll_event){0}, 1, MILLISECONDS);
		else if (which == (void *)1)
			poll(&(struct pollfd){sockets[0], POLLIN}, 1, MILLISECONDS);
		else if (which == (void *)2)
			recv(sockets[0], &(char){0}, 1, 0);
		else
			nap(MILLISECONDS * 1000);
		disturbed += errno == EINTR || now() - before < MILLISECONDS * 1000000;
		compute(500);
	}
	return NULL;
}

static void wait_patiently(void)
{
	pthread_t threads[4];
	for (long i = 0; i < 4; i++)
		threads[i] = start(be_patient, (void *)i);
	for (int i = 0; i < 4; i++)
		pthread_join(threads[i], NULL);
	printf("%ld %ld\n", calls, disturbed);
}

/* Many brief waits beside a few longer ones, all too short to be seen one by one. */

static NAMED void often_and_briefly(void)
{
	for (int i = 0; i < 10; i++)
		nap(150);
}

static NAMED void seldom_and_longer(void)
{
	nap(1500);
}

static void wait_briefly(void)
{
	prctl(PR_SET_TIMERSLACK, 1);
	while (now() < deadline) {
		often_and_briefly();
		seldom_and_longer();
	}
}

/* Two threads that hand a fixed amount of work to and fro. */

static sem_t turns[2];
static long work;

static NAMED void *take_turns(void *side)
{
	for (volatile long sink = 0; now() < deadline; calls++) {
		sem_wait(&turns[(long)side]);
		for (long i = 0; i < work; i++)
			sink += i;
		sem_post(&turns[!side]);
	}
	sem_post(&turns[!side]);
	return NULL;
}

static void switch_often(long amount)
{
	work = amount;
	sem_init(&turns[0], 0, 1);
	sem_init(&turns[1], 0, 0);
	pthread_t other = start(take_turns, (void *)1);
	announce();
	take_turns(NULL);
	pthread_join(other, NULL);
	printf("%ld\n", calls);
}

int main(int argc, char **argv)
{
	if (argc < 3 || pipe(unwritten_pipe))
		return 2;
	long count = argc > 3 ? atol(argv[3]) : 0;
	deadline = now() + (long long)(atof(argv[2]) * 1e9);
	if (!strcmp(argv[1], "blocked"))
		stay_blocked(count);
	else if (!strcmp(argv[1], "lifetimes"))
		live_side_by_side();
	else if (!strcmp(argv[1], "patient"))
		wait_patiently();
	else if (!strcmp(argv[1], "brief"))
		wait_briefly();
	else
		switch_often(count);
	return 0;
}
