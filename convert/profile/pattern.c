#include "convert/profile/pattern.h"

#include <string.h>

struct error *patterns_add(struct patterns *patterns, const char *text)
{
	struct pattern pattern = {text, xcalloc(1, sizeof(regex_t))};
	int fault = regcomp(pattern.expression, text, REG_EXTENDED | REG_NOSUB);
	if (!fault) {
		vector_push(patterns, pattern);
		return NULL;
	}
	char cause[128];
	regerror(fault, pattern.expression, cause, sizeof(cause));
	free(pattern.expression);
	return error_new(NULL, "'%s' is no regular expression: %s", text, cause);
}

bool patterns_match(const struct patterns *patterns, const char *text)
{
	vector_each (pattern, patterns)
		if (strstr(text, pattern->text) || !regexec(pattern->expression, text, 0, NULL, 0))
			return true;
	return false;
}

void patterns_free(struct patterns *patterns)
{
	vector_each (pattern, patterns) {
		regfree(pattern->expression);
		free(pattern->expression);
	}
	vector_free(patterns);
}
