/* What the commands that read a profile share: the input, the filters, and the options for source. */
#pragma once

#include "convert/analysis/sources.h"
#include "convert/cli/cli.h"

enum {
	OPTION_PID = OPTION_FIRST_OWN,
	OPTION_THREAD,
	OPTION_EVENT,
	OPTION_TIME,
	OPTION_LABEL,
	OPTION_WAIT,
	OPTION_IDLE,
	OPTION_INCLUDE,
	OPTION_EXCLUDE,
	OPTION_MANAGED,
	OPTION_NO_ASYNC,
	OPTION_SPLIT,
	OPTION_PLUMBING,
	OPTION_NO_PLUMBING,
	OPTION_OWN,
	OPTION_SOURCE_DIR,
	OPTION_NO_SOURCE,
	OPTION_FIRST_OF_COMMAND,
};

/* clang-format off */
#define READING_OPTIONS \
	{"pid", required_argument, NULL, OPTION_PID}, \
	{"thread", required_argument, NULL, OPTION_THREAD}, \
	{"event", required_argument, NULL, OPTION_EVENT}, \
	{"time", required_argument, NULL, OPTION_TIME}, \
	{"label", required_argument, NULL, OPTION_LABEL}, \
	{"wait", required_argument, NULL, OPTION_WAIT}, \
	{"idle", no_argument, NULL, OPTION_IDLE}, \
	{"include", required_argument, NULL, OPTION_INCLUDE}, \
	{"exclude", required_argument, NULL, OPTION_EXCLUDE}, \
	{"managed", no_argument, NULL, OPTION_MANAGED}, \
	{"no-async", no_argument, NULL, OPTION_NO_ASYNC}, \
	{"split", required_argument, NULL, OPTION_SPLIT}, \
	{"plumbing", no_argument, NULL, OPTION_PLUMBING}, \
	{"no-plumbing", no_argument, NULL, OPTION_NO_PLUMBING}, \
	{"own", required_argument, NULL, OPTION_OWN}, \
	{"source-dir", required_argument, NULL, OPTION_SOURCE_DIR}, \
	{"no-source", no_argument, NULL, OPTION_NO_SOURCE}, \
	SESSION_OPTIONS, \
	HELP_OPTION
#define INPUT_HELP \
	"INPUT is a recording's folder, a perf.data, stored JSON Lines or folded stacks, or - for standard\n" \
	"input. The default is jitstack.rec, or else perf.data.\n"
#define READING_OPTIONS_HELP \
	"      --source-dir DIR search this folder for source files; may be repeated\n" \
	"      --no-source      leave source code out\n" \
	"      --own PATTERN    the functions or files that are your own code, and not a library's\n" \
	SESSION_OPTIONS_HELP \
	"\nFilters; those that take a name or a pattern may be repeated:\n" \
	"      --pid PID        only these processes, with commas between them\n" \
	"      --thread NAME    only this thread, by its id or its name, which may have wildcards\n" \
	"      --event NAME     only this event; wall is CPU time and waits together\n" \
	"      --wait KIND      of waits, only lock, sleep, io, gvl, gc, runnable, idle or other\n" \
	"      --idle           also the waits of threads that had nothing to do\n" \
	"      --time FROM-TO   only these seconds, counted from the first sample; either may be left out.\n" \
	"                       Or clock times, such as 14:02:10-14:02:30 or 2026-03-01T14:02Z..14:05\n" \
	"      --label KEY=VALUE\n" \
	"                       only the samples that the program gave this label; VALUE may have wildcards\n" \
	"      --include PATTERN\n" \
	"                       only the samples with a function that matches this regular expression\n" \
	"      --exclude PATTERN\n" \
	"                       only the samples with none\n" \
	"      --managed        only managed frames, which then have the time of the native code they call\n" \
	"      --no-async       the machine's stack alone, without the functions that await it\n" \
	"      --split HOW      tell a function's parts apart by line, tier, or line,tier\n" \
	"      --plumbing       show interpreter loops, entry stubs and adapters; --no-plumbing hides them\n"
/* clang-format on */

struct reading {
	struct input_options input;
	struct source_options sources;
	struct own_options own;
	bool plumbing_is_chosen;
};

/* Prepares this process for reading a profile, and returns the default options: with lines, with plumbing
 * folded away, and without idle waits. */
struct reading reading_begin(void);
/* Takes one of READING_OPTIONS. Exits if its value makes no sense. */
void take_reading_option(const struct command *command, struct reading *reading, int option);
/* Takes one of the options that select samples. Returns false for any other option. */
bool take_selection_option(const struct command *command, struct selection_options *selection, int option);
/* Takes the value of an option that is a regular expression. */
void take_pattern(const struct command *command, struct patterns *patterns);
void reading_free(struct reading *reading);

/* The input's path: the one remaining argument, or else the default. Exits if there is not exactly one
 * input. */
const char *input_argument(const struct command *command, char **words);
/* After the last sample: clears the progress line, and returns whatever went wrong. */
struct error *finish_reading(struct input *input);
/* The warnings, what the filters left out, and the health summary. */
void report_input(const struct input *input);
/* The same without the health summary. */
void report_input_briefly(const struct input *input);
/* Says that a page which has been written holds source code, if it does. */
void report_sources_in_page(const struct sources *sources);
/* The argument of -n. */
size_t limit_argument(const struct command *command, const char *text);
/* How many rows of each list to show. `limit` is 0 if there was no -n. */
size_t rows_to_show(size_t limit, bool as_json);
