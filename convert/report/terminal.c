#include "convert/report/terminal.h"

#include <locale.h>
#include <sys/ioctl.h>
#include <unistd.h>
#include <wchar.h>

#include "common/base/text.h"
#include "convert/write/escape.h"

enum { LEAST_WIDTH = 20, USUAL_WIDTH = 80 };

struct terminal terminal_over(FILE *out)
{
	struct winsize size = {0};
	bool is_terminal = isatty(fileno(out));
	long width = strtol(getenv("COLUMNS") ?: "", NULL, 10);
	if (width <= 0 && is_terminal)
		width = ioctl(fileno(out), TIOCGWINSZ, &size) || !size.ws_col ? USUAL_WIDTH : size.ws_col;
	return (struct terminal){out, width > 0 ? (size_t)MAX(width, LEAST_WIDTH) : SIZE_MAX,
	                         is_terminal && !*(getenv("NO_COLOR") ?: "") &&
	                                 !text_equal(getenv("TERM") ?: "", "dumb")};
}

/* Returns the width of the character at `*text`, and passes it. Our text is UTF-8, whatever the user's
 * locale. */
static size_t pass_character(const char **text)
{
	static locale_t unicode;
	if ((unsigned char)**text < 0x80)
		return ++*text, 1;
	unicode = unicode ?: newlocale(LC_CTYPE_MASK, "C.UTF-8", 0);
	locale_t usual = uselocale(unicode);
	wchar_t character;
	int size = mbtowc(&character, *text, MB_CUR_MAX), width = size > 0 ? wcwidth(character) : 1;
	uselocale(usual);
	*text += MAX(size, 1);
	return width < 0 ? 1 : width;
}

size_t text_width(const char *text)
{
	size_t width = 0;
	while (*text)
		width += pass_character(&text);
	return width;
}

/* The end of as much of the text as fits. */
static const char *pass_columns(const char *text, size_t width)
{
	const char *next = text;
	for (size_t used = 0; *text && (used += pass_character(&next)) <= width;)
		text = next;
	return text;
}

char *text_fitted(const char *text, size_t width, bool keeps_end)
{
	size_t left = text_width(text);
	if (left <= width)
		return xstrdup(text);
	if (!keeps_end)
		return xformat("%.*s\u2026", (int)(pass_columns(text, width - 1) - text), text);
	while (left >= width)
		left -= pass_character(&text);
	return xformat("\u2026%s", text);
}

/* Red against blue rather than green, which colour-blind people can tell apart. */
void terminal_put(const struct terminal *terminal, enum style style, const char *text)
{
	static const char *const codes[] = {[STYLE_TITLE] = "1",
	                                    [STYLE_FAINT] = "2",
	                                    [STYLE_HOT] = "1;31",
	                                    [STYLE_COOL] = "36",
	                                    [STYLE_NOTE] = "33"};
	if (terminal->has_colour && codes[style] && *text)
		fprintf(terminal->out, "\033[%sm%s\033[0m", codes[style], text);
	else
		fputs(text, terminal->out);
}

__attribute__((format(printf, 1, 0))) static char *format_plainly(const char *format, va_list arguments)
{
	AUTO_FREE char *text = xvformat(format, arguments);
	return escaped(text, TEXT_LINE);
}

void terminal_line(const struct terminal *terminal, enum style style, const char *format, ...)
{
	va_list arguments;
	va_start(arguments, format);
	AUTO_FREE char *text = format_plainly(format, arguments),
		       *fitted = text_fitted(text, terminal->width, false);
	va_end(arguments);
	terminal_put(terminal, style, fitted);
	fputc('\n', terminal->out);
}

void terminal_paragraph(const struct terminal *terminal, enum style style, const char *format, ...)
{
	va_list arguments;
	va_start(arguments, format);
	AUTO_FREE char *text = format_plainly(format, arguments);
	va_end(arguments);
	int indent = MIN((int)strspn(text, " "), LEAST_WIDTH / 2);
	for (const char *rest = text + indent; *rest; rest += strspn(rest, " ")) {
		const char *end = pass_columns(rest, terminal->width - indent);
		end = *end && *end != ' ' ? memrchr(rest, ' ', end - rest) ?: end : end;
		terminal_line(terminal, style, "%*s%.*s", indent, "", (int)(end - rest), rest);
		rest = end;
	}
}

void terminal_heading(const struct terminal *terminal, const char *text)
{
	fputc('\n', terminal->out);
	terminal_paragraph(terminal, STYLE_TITLE, "%s", text);
}
