#include "convert/symbol/presentation.h"

#include "common/base/alloc.h"
#include "common/base/buffer.h"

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
