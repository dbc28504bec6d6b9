#include "convert/analysis/function_query.h"

#include "common/base/text.h"

enum { NO_MATCH, MATCHES_PART, MATCHES_END, MATCHES_NAME, MATCHES_ALL };

/* Whether the text ends with these whole parts. Returns where they start, or NULL. */
static const char *find_ending(const char *text, const char *end, const char *separators)
{
	const char *start = text_ends_with(text, end) ? strchr(text, '\0') - strlen(end) : NULL;
	return start && (start == text || strchr(separators, start[-1])) ? start : NULL;
}

static unsigned match_name(const struct profile *profile, const struct function *function, const char *name)
{
	const char *label = profile_text(profile, function->label);
	AUTO_FREE char *whole = function_whole_name(profile, function);
	if (text_equal(whole, name))
		return MATCHES_ALL;
	if (text_equal(label, name) ||
	    find_ending(function->title == function->label ? "" : profile_text(profile, function->title),
	                name, "."))
		return MATCHES_NAME;
	/* "total" means "Cart#total" rather than "block in Cart#total". */
	const char *ending = find_ending(strchr(name, '(') ? whole : label, name, ".#:$");
	if (ending && !strchr(label, ' '))
		return MATCHES_END;
	return strcasestr(whole, name) ? MATCHES_PART : NO_MATCH;
}

static char *describe_place(const struct profile *profile, const struct function *function)
{
	const char *file = profile_text(profile, function->module ?: function->file);
	return function->start_line ? xformat("%s:%u", file, function->start_line) : xstrdup(file);
}

unsigned function_match(const struct profile *profile, const struct function *function, const char *query)
{
	unsigned match = match_name(profile, function, query);
	/* Names and paths may both hold an "@". */
	for (const char *at = query; !match && (at = strchr(at, '@')); at++) {
		AUTO_FREE char *name = xmemdup(query, at - query), *place = describe_place(profile, function);
		if (find_ending(place, at + 1, "/") ||
		    find_ending(profile_text(profile, function->file), at + 1, "/"))
			match = match_name(profile, function, name);
	}
	return match;
}

static bool singles_out(const struct profile *profile, const struct function *function, const char *query,
                        const struct function *const *rivals, size_t count)
{
	unsigned match = function_match(profile, function, query);
	while (count &&
	       (rivals[count - 1] == function || function_match(profile, rivals[count - 1], query) < match))
		count--;
	return !count;
}

char *function_query(const struct profile *profile, const struct function *function,
                     const struct function *const *rivals, size_t rival_count)
{
	AUTO_FREE char *place = describe_place(profile, function),
		       *name = function_whole_name(profile, function),
		       *with_file = xformat("%s@%s", name, path_last_part(place));
	if (!*place || singles_out(profile, function, name, rivals, rival_count))
		return xstrdup(name);
	if (singles_out(profile, function, with_file, rivals, rival_count))
		return xstrdup(with_file);
	return xformat("%s@%s", name, place);
}
