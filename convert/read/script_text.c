#include "convert/read/script_text.h"

#include "common/base/text.h"

enum { BYTES_PER_MARK = 256, LONGEST_CHARACTER = 4 };

static bool is_only_comments(const char *text)
{
	while (text_after(text += strspn(text, " \t\r\n"), "//") || text_after(text, "*/"))
		text = strchrnul(text, '\n');
	return !*text;
}

/* The last such comment counts, if no code follows it. The same text inside a string has code after it. */
char *script_text_map_url(const struct script_text *script)
{
	static const char key[] = "sourceMappingURL=";
	const char *last = NULL, *start = script->bytes, *end = start ? start + script->size : NULL;
	for (const char *at = start; at && (at = memmem(at, end - at, key, strlen(key))); at++)
		last = at;
	const char *mark = last;
	while (mark && mark > start && (mark[-1] == ' ' || mark[-1] == '\t'))
		mark--;
	if (!mark || mark == start || (mark[-1] != '#' && mark[-1] != '@'))
		return NULL;
	const char *url = last + strlen(key);
	size_t length = strcspn(url, " \t\r\n\"'`");
	length -= length >= 2 && text_after(url + length - 2, "*/") ? 2 : 0;
	return length && is_only_comments(url + length) ? xmemdup(url, length) : NULL;
}

/* Passes one character. */
static void advance(const struct script_text *script, struct script_mark *place)
{
	const uint8_t *at = (const uint8_t *)script->bytes + place->offset;
	bool ends_line = *at == '\n' || (*at == '\r' && at[1] != '\n') ||
	                 (*at == 0xe2 && at[1] == 0x80 && (at[2] == 0xa8 || at[2] == 0xa9));
	place->position =
		ends_line ? (place->position | UINT32_MAX) + 1 : place->position + 1 + (*at >= 0xf0);
	size_t limit = place->offset + LONGEST_CHARACTER;
	do
		place->offset++;
	while ((script->bytes[place->offset] & 0xc0) == 0x80 && place->offset < limit);
}

void script_text_index(struct script_text *script)
{
	for (struct script_mark place = {0}; place.offset < script->size; advance(script, &place))
		if (place.offset >= script->marks.count * BYTES_PER_MARK)
			vector_push(&script->marks, place);
}

const char *script_text_at(const struct script_text *script, uint64_t position)
{
	size_t count = vector_count_up_to(&script->marks, position, position);
	if (!count)
		return "";
	struct script_mark place = script->marks.items[count - 1];
	while (place.position < position && place.offset < script->size)
		advance(script, &place);
	return place.position == position ? script->bytes + place.offset : "";
}

void script_text_free(struct script_text *script)
{
	free(script->bytes);
	vector_free(&script->marks);
}
