/* Stopping in good order when the user interrupts long work. */
#include <signal.h>

#include "convert/cli/cli.h"

static volatile sig_atomic_t deferred_signal;

static void note_signal(int number)
{
	deferred_signal = number;
}

void defer_interrupts(void)
{
	static const int signals[] = {SIGINT, SIGTERM, SIGHUP};
	/* Without SA_RESTART, so that a read from a silent pipe returns. A second signal ends us at once. */
	struct sigaction action = {.sa_handler = note_signal, .sa_flags = SA_RESETHAND}, old;
	for (size_t i = 0; i < ARRAY_SIZE(signals); i++)
		if (!sigaction(signals[i], NULL, &old) && old.sa_handler != SIG_IGN)
			sigaction(signals[i], &action, NULL);
	/* A file that grows past the user's limit is then a failed write like any other. */
	signal(SIGXFSZ, SIG_IGN);
}

bool is_interrupted(void)
{
	return deferred_signal;
}

void deliver_interrupt(void)
{
	if (deferred_signal)
		raise(deferred_signal);
}
