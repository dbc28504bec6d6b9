/* Patterns that users give for names. A pattern matches a text that holds it as it is, or that it matches as
 * an extended regular expression, so that "Shop.lambda$run$0" needs no quoting. A zeroed list is empty. */
#pragma once

#include <regex.h>
#include <stdbool.h>

#include "common/base/error.h"
#include "common/base/vector.h"

struct pattern {
	const char *text;
	regex_t *expression;
};

struct patterns {
	struct pattern *items;
	size_t count, capacity;
};

/* The text must outlive the list. */
struct error *patterns_add(struct patterns *patterns, const char *text);
bool patterns_match(const struct patterns *patterns, const char *text);
void patterns_free(struct patterns *patterns);
