/* Everything that goes to standard error, apart from the progress line. */
#include "convert/cli/cli.h"
#include "convert/write/escape.h"
#include "convert/write/numbers.h"

enum { WARNINGS_SHOWN = 20 };

void say(const char *format, ...)
{
	va_list arguments;
	va_start(arguments, format);
	AUTO_FREE char *text = xvformat(format, arguments);
	va_end(arguments);
	AUTO_FREE char *plain = escaped(text, TEXT_LINE);
	fprintf(stderr, "jitstack: %s\n", plain);
}

void say_lines(char *text)
{
	for (char *line; (line = strsep(&text, "\n"));)
		say("%s", line);
}

int bad_usage(const struct command *command, const char *format, ...)
{
	va_list arguments;
	va_start(arguments, format);
	AUTO_FREE char *text = xvformat(format, arguments);
	va_end(arguments);
	say("%s; see `jitstack %s%s--help`", text, command ? command->name : "", command ? " " : "");
	return STATUS_BAD_USAGE;
}

int report(struct error *error)
{
	if (!error)
		return STATUS_DONE;
	AUTO_FREE char *text = error_into_text(error);
	say("%s", text);
	return STATUS_FAILED;
}

void report_warnings(const struct warnings *warnings)
{
	uint32_t count = intern_count(&warnings->texts);
	for (uint32_t id = 1; id <= count && id <= WARNINGS_SHOWN; id++)
		say("warning: %s", intern_text(&warnings->texts, id));
	if (count > WARNINGS_SHOWN)
		say("warning: and %u more warning%s", count - WARNINGS_SHOWN, plural(count - WARNINGS_SHOWN));
}

void report_session(const struct session *session)
{
	report_warnings(&session->warnings);
	AUTO_FREE char *summary = health_describe(&session->health, &session->resolver.symbolizer.table);
	say_lines(summary);
}
