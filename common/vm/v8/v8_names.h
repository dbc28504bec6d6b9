/* The tier mark that V8 puts between the tag and the function in a code's name, as in "JS:*'total". */
#pragma once

#include <string.h>

#define V8_TIER_MARKS "~^+*"

enum v8_tier { V8_IGNITION, V8_SPARKPLUG, V8_MAGLEV, V8_TURBOFAN };

static inline const char *v8_tier_name(enum v8_tier tier)
{
	static const char *const names[] = {"ignition", "sparkplug", "maglev", "turbofan"};
	return names[tier];
}

/* Passes the mark at `*text`. Around it, "o" means on-stack replacement and "'" code that is specialised to a
 * context. A function that will never be optimised has no mark. */
static inline enum v8_tier v8_take_tier_mark(const char **text)
{
	static const char marks[] = V8_TIER_MARKS;
	const char *mark = *text + (**text == 'o'), *found = *mark ? strchr(marks, *mark) : NULL;
	if (!found)
		return V8_IGNITION;
	*text = mark + 1 + (mark[1] == '\'');
	return (enum v8_tier)(found - marks);
}
