/* What the commands share. This layer alone prints messages and chooses the exit status. */
#pragma once

#include <getopt.h>

#include "convert/io/output.h"
#include "convert/resolve/session.h"

enum { STATUS_DONE = 0, STATUS_FAILED = 1, STATUS_BAD_USAGE = 2 };

struct command {
	const char *name, *summary, *help;
	/* argv[0] is the command's name. Returns the exit status. */
	int (*run)(int argc, char **argv);
	/* Takes the place of `help` where the text is made from a table. */
	void (*print_help)(void);
};

void print_command_help(const struct command *command);

extern const struct command report_command, annotate_command, diff_command;
extern const struct command convert_command, inject_command, perfmap_command, dump_command, path_command,
	record_command, bt_command, ctl_command, doctor_command;

/* Messages go to standard error, as plain text whatever names they hold. */
PRINTF_LIKE(1) void say(const char *format, ...);
/* Prints each line as a message. It modifies the text. */
void say_lines(char *text);
PRINTF_LIKE(2) int bad_usage(const struct command *command, const char *format, ...);
/* Prints the error, if any, and frees it. Returns the exit status. */
int report(struct error *error);
void report_warnings(const struct warnings *warnings);
/* The warnings and the health summary that end each conversion. */
void report_session(const struct session *session);

/* The longest time that an option may give, which in nanoseconds still fits 64 bits. */
enum { MOST_SECONDS = 1000000000 };

/* Options that have no letter. */
enum { OPTION_JIT_DIR = 256, OPTION_SYMFS, OPTION_NO_SOURCE_MAPS, OPTION_FIRST_OWN };
/* clang-format off */
#define HELP_OPTION {"help", no_argument, NULL, 'h'}
#define SESSION_OPTIONS \
	{"jit-dir", required_argument, NULL, OPTION_JIT_DIR}, \
	{"symfs", required_argument, NULL, OPTION_SYMFS}, \
	{"no-source-maps", no_argument, NULL, OPTION_NO_SOURCE_MAPS}
#define SESSION_OPTIONS_HELP \
	"      --jit-dir DIR    look here first for jitdumps, journals and perf maps; may be repeated\n" \
	"      --symfs DIR      look under this root first for every file that the recording names\n" \
	"      --no-source-maps show JavaScript as it was generated, not as it was written\n"
/* clang-format on */

/* getopt_long, but it deals with --help and with bad options itself, and exits. `letters` has ":h". */
int next_option(const struct command *command, int argc, char **argv, const char *letters,
                const struct option *options);
/* Each exits if the text is no such number. */
double number_argument(const struct command *command, const char *what, const char *text, double least,
                       double most);
int32_t pid_argument(const struct command *command, const char *text);
/* Returns the path, or exits if it is no folder. */
const char *folder_argument(const char *path);
/* Takes one of SESSION_OPTIONS. Exits if it names a folder that is not there. */
void take_session_option(struct session_options *options, int option);

/* From here on, a fatal signal is deferred, so that the program can first remove its unfinished outputs. */
void defer_interrupts(void);
bool is_interrupted(void);
/* Ends the program by the deferred signal, if there is one. */
void deliver_interrupt(void);

/* The session's on_progress: draws a progress line on a terminal, and is false once a signal has come. */
bool show_progress(uint64_t done, uint64_t total);
/* Clears the progress line. Returns an error if a signal has come, so that nothing is committed. */
struct error *finish_progress(void);
