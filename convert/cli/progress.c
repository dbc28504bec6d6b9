/* The progress line of long work, on a terminal. */
#include <time.h>
#include <unistd.h>

#include "convert/cli/cli.h"

enum { QUIET_MILLISECONDS = 500, REDRAW_MILLISECONDS = 100 };

static const char clear_line[] = "\r\033[K";
static bool line_is_drawn;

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
	return !is_interrupted();
}

struct error *finish_progress(void)
{
	if (line_is_drawn)
		fputs(clear_line, stderr);
	line_is_drawn = false;
	return is_interrupted() ? error_new(NULL, "interrupted, so no file was written") : NULL;
}
