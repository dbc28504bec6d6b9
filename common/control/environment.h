/* Reads a list of variables such as `environ`, with no help from libc. Async-signal-safe. */
#pragma once

#include "common/base/text.h"

/* The value in `variable`, which has the form NAME=VALUE, or NULL if it has another name. */
static inline const char *variable_value(const char *variable, const char *name)
{
	const char *rest = *variable == *name ? text_after(variable, name) : NULL;
	return rest && *rest == '=' ? rest + 1 : NULL;
}

/* NULL if the variable is not set. The environment may be NULL. */
static inline const char *environment_value(char *const *environment, const char *name)
{
	const char *value = NULL;
	while (environment && *environment && !value)
		value = variable_value(*environment++, name);
	return value;
}
