#include "convert/symbol/presentation.h"

#include <fnmatch.h>

#include "common/base/alloc.h"
#include "common/base/buffer.h"
#include "common/base/text.h"

/* Most names differ from most wildcards in their first letter, and fnmatch is slow to start. */
bool text_list_matches(text_list wildcards, const char *text)
{
	text_list_each (wildcard, wildcards)
		if ((**wildcard == *text || strchr("*?[\\", **wildcard)) && !fnmatch(*wildcard, text, 0))
			return true;
	return false;
}

bool text_list_has_prefix_of(text_list prefixes, const char *text)
{
	text_list_each (prefix, prefixes)
		if (text_after(text, *prefix))
			return true;
	return false;
}

char *list_languages(bool (*is_wanted)(const struct runtime *runtime))
{
	const char *languages[RUNTIME_COUNT];
	size_t count = 0;
	for (enum runtime_id id = 0; id < RUNTIME_COUNT; id++)
		if (presentation_of(id)->language && is_wanted(runtime_table[id]))
			languages[count++] = presentation_of(id)->language;
	CLEANUP(buffer_free) struct buffer text = {0};
	for (size_t i = 0; i < count; i++) {
		if (i)
			buffer_put_text(&text, i + 1 < count ? ", " : " or ");
		buffer_put_text(&text, languages[i]);
	}
	return xstrdup(buffer_string(&text));
}
