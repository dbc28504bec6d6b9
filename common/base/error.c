#include "common/base/error.h"

#include <errno.h>
#include <inttypes.h>
#include <string.h>

struct error *error_new(const char *file, const char *format, ...)
{
	struct error *error = xcalloc(1, sizeof(*error));
	va_list arguments;
	va_start(arguments, format);
	error->cause = xvformat(format, arguments);
	va_end(arguments);
	error->file = file ? xstrdup(file) : NULL;
	error->offset = NO_OFFSET;
	return error;
}

struct error *error_from_errno(const char *file, const char *action)
{
	return error_new(file, "%s: %s", action, strerror(errno));
}

struct error *error_at(struct error *error, uint64_t offset)
{
	error->offset = offset;
	return error;
}

struct error *error_with_remedy(struct error *error, const char *remedy)
{
	error->remedy = remedy;
	return error;
}

char *error_into_text(struct error *error)
{
	AUTO_FREE char *where =
		error->offset == NO_OFFSET ? xstrdup("") : xformat(" (at byte %" PRIu64 ")", error->offset);
	char *text = xformat("%s%s%s%s%s%s", error->file ?: "", error->file ? ": " : "", error->cause, where,
	                     error->remedy ? "; " : "", error->remedy ?: "");
	error_free(error);
	return text;
}

void error_free(struct error *error)
{
	if (!error)
		return;
	free(error->file);
	free(error->cause);
	free(error);
}
