/* The options that choose samples. */
#include <ctype.h>
#include <math.h>

#include "common/base/clock.h"
#include "common/base/text.h"
#include "convert/cli/reading.h"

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
	selection->clock = (struct clock_range){0};
	selection->from = selection->to = 0;
	unsigned ways = clock_range_parse(&selection->clock, optarg);
	if (ways > 1)
		exit(bad_usage(command, "the range %s is ambiguous: put .. between its two ends", optarg));
	if (ways)
		return;
	selection->from = take_time(&at);
	const char *second = text_after(at, "..") ?: *at && strchr("-,:", *at) ? at + 1 : NULL;
	at = second ?: at;
	selection->to = take_time(&at);
	if (!second || *at)
		exit(bad_usage(
			command,
			"'%s' is no range of seconds, such as 1.5-3, 10- or -500ms, or of clock times, such as 14:02:10-14:02:30",
			optarg));
	if (*second && selection->to <= selection->from)
		exit(bad_usage(command, "the range %s does not end after its start", optarg));
}

void take_pattern(const struct command *command, struct patterns *patterns)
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

static void take_label(const struct command *command, struct selection_options *selection)
{
	if (*optarg == '=' || !strchr(optarg, '='))
		exit(bad_usage(command, "--label takes KEY=VALUE, not '%s'", optarg));
	vector_push(&selection->labels, optarg);
}

static void take_waits(const struct command *command, struct selection_options *selection)
{
	for (char *rest = optarg, *name; (name = strsep(&rest, ","));) {
		enum wait_kind kind = WAIT_NONE + 1;
		while (kind < WAIT_KIND_COUNT && !text_equal(name, wait_kind_names[kind]))
			kind++;
		if (kind == WAIT_KIND_COUNT)
			exit(bad_usage(
				command,
				"--wait takes lock, sleep, io, gvl, gc, runnable, idle or other, not '%s'",
				name));
		selection->waits |= 1U << kind;
	}
}

bool take_selection_option(const struct command *command, struct selection_options *selection, int option)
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
	else if (option == OPTION_LABEL)
		take_label(command, selection);
	else if (option == OPTION_WAIT)
		take_waits(command, selection);
	else if (option == OPTION_IDLE)
		selection->hides_idle = false;
	else if (option == OPTION_INCLUDE || option == OPTION_EXCLUDE)
		take_pattern(command, option == OPTION_INCLUDE ? &selection->includes : &selection->excludes);
	else
		return false;
	return true;
}
