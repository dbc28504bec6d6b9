/* Counts SIGRTMIN, which queues, until its input ends. Its many idle threads make it slow to stop. */
#include <pthread.h>
#include <signal.h>
#include <stdio.h>
#include <unistd.h>

static volatile sig_atomic_t count;

static void on_signal(int number)
{
	count++;
}

static void *idle(void *unused)
{
	for (;;)
		pause();
}

int main(void)
{
	sigset_t counted;
	pthread_t thread;
	sigemptyset(&counted);
	sigaddset(&counted, SIGRTMIN);
	pthread_sigmask(SIG_BLOCK, &counted, NULL);
	for (int i = 0; i < 300; i++)
		pthread_create(&thread, NULL, idle, NULL);
	sigaction(SIGRTMIN, &(struct sigaction){.sa_handler = on_signal, .sa_flags = SA_RESTART}, NULL);
	pthread_sigmask(SIG_UNBLOCK, &counted, NULL);
	puts("ready");
	fflush(stdout);
	while (getchar() != EOF)
		continue;
	printf("%d\n", (int)count);
	return 0;
}
