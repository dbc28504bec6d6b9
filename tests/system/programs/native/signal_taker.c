/* A Ruby extension that treats signals as libraries do, in the way that $TAKE names. It does so again and
 * again from a thread of its own, so that samples meet it at any moment. */
#include <pthread.h>
#include <signal.h>
#include <stdlib.h>
#include <string.h>
#include <sys/syscall.h>
#include <unistd.h>

enum { CRASHED = 70 };

void Init_signal_taker(void);

static void crashed(int number)
{
	_exit(CRASHED);
}

static void take(const char *way, int number)
{
	static const unsigned long default_action[4];
	if (!strcmp(way, "signal"))
		signal(number, crashed);
	else if (!strcmp(way, "iso-signal"))
		__sysv_signal(number, crashed);
	else if (!strcmp(way, "sigaction"))
		sigaction(number, &(struct sigaction){.sa_handler = crashed}, NULL);
	else if (!strcmp(way, "reset"))
		signal(number, SIG_DFL);
	else
		syscall(SYS_rt_sigaction, number, default_action, NULL, sizeof(unsigned long));
}

/* Ruby itself sends SIGVTALRM and expects SIGCHLD. */
static void *take_all(void *way)
{
	for (;; usleep(100000))
		for (int number = 1; number <= SIGRTMAX; number++)
			if (number != SIGVTALRM && number != SIGCHLD &&
			    (number <= SIGSYS || number >= SIGRTMIN))
				take(way, number);
}

void Init_signal_taker(void)
{
	pthread_t thread;
	pthread_create(&thread, NULL, take_all, getenv("TAKE"));
}
