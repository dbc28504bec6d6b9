#include "convert/read/source/script_text.h"

#include <ctype.h>

#include "common/base/text.h"

enum { BYTES_PER_MARK = 256, LONGEST_CHARACTER = 4 };

/* A loader's wrapper may close after the comments, as in "})". */
static bool is_only_comments(const char *text)
{
	while (text_after(text += strspn(text, " \t\r\n});"), "//") || text_after(text, "*/"))
		text = strchrnul(text, '\n');
	return !*text;
}

struct map_comment {
	const char *start, *url;
	size_t url_length; /* 0 if there is no such comment */
};

/* The last such comment counts, if no code follows it. The same text inside a string has code after it. */
static struct map_comment find_map_comment(const char *text, size_t size)
{
	static const char key[] = "sourceMappingURL=";
	const char *last = NULL;
	for (const char *at = text; at && (at = memmem(at, text + size - at, key, strlen(key))); at++)
		last = at;
	const char *mark = last;
	while (mark && mark > text && (mark[-1] == ' ' || mark[-1] == '\t'))
		mark--;
	if (!mark || mark - text < (ptrdiff_t)strlen("//#") || (mark[-1] != '#' && mark[-1] != '@'))
		return (struct map_comment){0};
	const char *url = last + strlen(key);
	size_t length = strcspn(url, " \t\r\n\"'`");
	length -= length >= 2 && text_after(url + length - 2, "*/") ? 2 : 0;
	return (struct map_comment){mark - strlen("//#"), url, is_only_comments(url + length) ? length : 0};
}

char *script_map_url(const char *text, size_t size)
{
	struct map_comment comment = find_map_comment(text, size);
	return comment.url_length ? xmemdup(comment.url, comment.url_length) : NULL;
}

size_t script_code_size(const char *text, size_t size)
{
	struct map_comment comment = find_map_comment(text, size);
	size = comment.url_length ? (size_t)(comment.start - text) : size;
	while (size && isspace((unsigned char)text[size - 1]))
		size--;
	return size;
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

void script_text_drop_start(struct script_text *script, uint32_t lines, uint32_t columns)
{
	struct script_mark place = {0};
	while (place.position < (lines ? (uint64_t)lines << 32 : columns) && place.offset < script->size)
		advance(script, &place);
	script->size -= place.offset;
	memmove(script->bytes, script->bytes + place.offset, script->size + 1);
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

bool script_text_has_word(const struct script_text *script, uint64_t position, const char *word)
{
	const char *rest = text_after(script_text_at(script, position), word);
	return rest && !isalnum((unsigned char)*rest) && *rest != '_' && *rest != '$';
}

void script_text_free(struct script_text *script)
{
	free(script->bytes);
	vector_free(&script->marks);
}
