#include "convert/write/format.h"

#include <strings.h>

#include "common/base/text.h"

/* The first is the default. Firefox comes last, since it takes any ".json". */
static const struct format *const formats[] = {
	&folded_format, &jsonl_format,      &script_format, &svg_format,     &html_format,
	&pprof_format,  &speedscope_format, &trace_format,  &firefox_format, NULL};

const struct format *format_by_name(const char *name)
{
	for (const struct format *const *format = formats; *format; format++)
		if (text_equal((*format)->name, name))
			return *format;
	return NULL;
}

bool path_has_extension(const char *path, const char *extension)
{
	size_t length = strlen(extension);
	const char *start = strlen(path) > length ? strchr(path, '\0') - length : NULL;
	return start && start[-1] == '.' && !strcasecmp(start, extension);
}

const struct format *format_for_path(const char *path)
{
	AUTO_FREE char *plain =
		xmemdup(path, strlen(path) - (path_has_extension(path, "gz") ? strlen(".gz") : 0));
	for (const struct format *const *format = formats; *format; format++)
		for (const char *const *extension = (*format)->extensions; *extension; extension++)
			if (path_has_extension(plain, *extension))
				return *format;
	return formats[0];
}
