#include "convert/cli/reading.h"

#include <ctype.h>
#include <math.h>
#include <unistd.h>

#include "common/base/clock.h"
#include "common/base/text.h"
#include "convert/read/file.h"
#include "convert/record/folder.h"

enum { MOST_SECONDS = 1000000000 };

struct reading reading_begin(void)
{
	/* Each library and dump of a recording stays open, and there may be thousands. */
	allow_many_files();
	return (struct reading){
		.input = {.session = {.needs = {true, DETAIL_DEBUG_FILES}, .on_progress = show_progress},
	                  .shaping.plumbing = PLUMBING_FOLDED}};
}

/* Passes a time such as "1.5", "2s" or "300ms". 0 if there is none. */
static uint64_t take_time(const char **text)
{
	AUTO_FREE char *digits = xmemdup(*text, strspn(*text, "0123456789."));
	char *dots = strstr(digits, ".."), *end;
	if (dots)
		*dots = '\0';
	double value = strtod(digits, &end);
	if (end == digits)
		return 0;
	*text += end - digits;
	const char *after_milliseconds = text_after(*text, "ms");
	*text = after_milliseconds ?: text_after(*text, "s") ?: *text;
	return (uint64_t)round(fmin(value, MOST_SECONDS) *
	                       (double)(after_milliseconds ? MILLISECOND : SECOND));
}

static void take_range(const struct command *command, struct selection_options *selection)
{
	const char *at = optarg;
	selection->from = take_time(&at);
	const char *second = text_after(at, "..") ?: *at && strchr("-,:", *at) ? at + 1 : NULL;
	at = second ?: at;
	selection->to = take_time(&at);
	if (!second || *at)
		exit(bad_usage(command, "'%s' is no range of seconds, such as 1.5-3, 10- or -500ms", optarg));
	if (*second && selection->to <= selection->from)
		exit(bad_usage(command, "the range %s does not end after its start", optarg));
}

static void take_split(const struct command *command, struct shaping_options *shaping)
{
	for (char *rest = optarg, *how; (how = strsep(&rest, ","));) {
		if (!text_equal(how, "line") && !text_equal(how, "tier"))
			exit(bad_usage(command, "--split takes line, tier or line,tier, not '%s'", how));
		*(text_equal(how, "line") ? &shaping->by_line : &shaping->by_tier) = true;
	}
}

static void take_pattern(const struct command *command, struct patterns *patterns)
{
	struct error *error = patterns_add(patterns, optarg);
	AUTO_FREE char *text = error ? error_into_text(error) : NULL;
	if (text)
		exit(bad_usage(command, "%s", text));
}

static void take_ids(const struct command *command, struct wanted_ids *ids)
{
	for (char *rest = optarg, *id; (id = strsep(&rest, ","));)
		vector_push(ids, pid_argument(command, id));
}

static bool take_selection_option(const struct command *command, struct selection_options *selection,
                                  int option)
{
	if (option == OPTION_PID)
		take_ids(command, &selection->pids);
	else if (option == OPTION_THREAD && isdigit((unsigned char)*optarg) &&
	         !optarg[strspn(optarg, "0123456789,")])
		take_ids(command, &selection->tids);
	else if (option == OPTION_THREAD || option == OPTION_EVENT)
		vector_push(option == OPTION_THREAD ? &selection->threads : &selection->events, optarg);
	else if (option == OPTION_TIME)
		take_range(command, selection);
	else if (option == OPTION_INCLUDE || option == OPTION_EXCLUDE)
		take_pattern(command, option == OPTION_INCLUDE ? &selection->includes : &selection->excludes);
	else
		return false;
	return true;
}

void take_reading_option(const struct command *command, struct reading *reading, int option)
{
	struct shaping_options *shaping = &reading->input.shaping;
	if (option == OPTION_MANAGED) {
		shaping->managed_only = true;
	} else if (option == OPTION_SPLIT) {
		take_split(command, shaping);
	} else if (option == OPTION_PLUMBING || option == OPTION_NO_PLUMBING) {
		shaping->plumbing = option == OPTION_PLUMBING ? PLUMBING_SHOWN : PLUMBING_FOLDED;
		reading->plumbing_is_chosen = true;
	} else if (option == OPTION_OWN) {
		take_pattern(command, &reading->own);
	} else if (option == OPTION_SOURCE_DIR) {
		vector_push(&reading->sources.folders, folder_argument(optarg));
	} else if (option == OPTION_NO_SOURCE) {
		reading->sources.is_off = true;
	} else if (!take_selection_option(command, &reading->input.selection, option)) {
		take_session_option(&reading->input.session, option);
	}
}

void reading_free(struct reading *reading)
{
	input_options_free(&reading->input);
	vector_free(&reading->sources.folders);
	patterns_free(&reading->own);
}

const char *input_or_default(const char *argument)
{
	return argument ?: access(DEFAULT_RECORDING, F_OK) ? "perf.data" : DEFAULT_RECORDING;
}

struct error *finish_reading(struct input *input)
{
	return finish_progress() ?: input_finish(input);
}

void report_input_briefly(const struct input *input)
{
	AUTO_FREE char *left_out = selection_describe(&input->selection);
	report_warnings(&input->session.warnings);
	if (left_out)
		say("%s: %s", input->name, left_out);
}

void report_input(const struct input *input)
{
	AUTO_FREE char *summary = input_describe(input);
	report_warnings(&input->session.warnings);
	say_lines(summary);
}

size_t limit_argument(const struct command *command, const char *text)
{
	return (size_t)number_argument(command, "the limit", text, 0, INT32_MAX) ?: SIZE_MAX;
}
