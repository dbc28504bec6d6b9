/* The progress line, and stopping in good order when the user interrupts long work. */
#include <signal.h>
#include <time.h>
#include <unistd.h>

#include "convert/cli/cli.h"

enum { QUIET_MILLISECONDS = 500, REDRAW_MILLISECONDS = 100 };

static const char clear_line[] = "\r\033[K";
static volatile sig_atomic_t deferred_signal;
static bool line_is_drawn;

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

bool show_progress(uint64_t done, uint64_t total)
{
	static int64_t next_draw;
	struct timespec clock;
	clock_gettime(CLOCK_MONOTONIC_COARSE, &clock);
	int64_t now = clock.tv_sec * 1000 + clock.tv_nsec / 1000000;
	if (!next_draw)
		next_draw = isatty(STDERR_FILENO) ? now + QUIET_MILLISECONDS : INT64_MAX;
	if (now >= next_draw) {
		fprintf(stderr, "%sjitstack: reading", clear_line);
		if (total)
			fprintf(stderr, ", %.0f%%", 100 * (double)done / (double)total);
		line_is_drawn = true;
		next_draw = now + REDRAW_MILLISECONDS;
	}
	return !deferred_signal;
}

struct error *finish_progress(void)
{
	if (line_is_drawn)
		fputs(clear_line, stderr);
	line_is_drawn = false;
	return deferred_signal ? error_new(NULL, "interrupted, so no file was written") : NULL;
}

void deliver_interrupt(void)
{
	if (deferred_signal)
		raise(deferred_signal);
}
