#include "common/base/warnings.h"

void warnings_add(struct warnings *warnings, const char *format, ...)
{
	va_list arguments;
	va_start(arguments, format);
	AUTO_FREE char *text = xvformat(format, arguments);
	va_end(arguments);
	intern_string(&warnings->texts, text);
}

void warnings_add_error(struct warnings *warnings, struct error *error)
{
	if (!error)
		return;
	AUTO_FREE char *text = error_into_text(error);
	intern_string(&warnings->texts, text);
}

void warnings_free(struct warnings *warnings)
{
	intern_free(&warnings->texts);
}
