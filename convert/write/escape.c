#include "convert/write/escape.h"

#include <iconv.h>
#include <string.h>
#include <wchar.h>

#include "common/base/alloc.h"

/* wchar_t is unsigned on aarch64. */
#define NOT_A_CHARACTER ((wchar_t)-1)
enum { LAST_CHARACTER = 0x10ffff };

/* Returns the character at `*text` and passes it, or passes one byte that starts none. */
static wchar_t next_character(const char **text, size_t left)
{
	static iconv_t decoder;
	if ((unsigned char)**text < 0x80)
		return *(*text)++;
	decoder = decoder ?: iconv_open("WCHAR_T", "UTF-8");
	wchar_t character;
	char *in = (char *)*text, *out = (char *)&character;
	size_t room = sizeof(character);
	left = MIN(left, sizeof("\U0010ffff") - 1);
	iconv(decoder, &in, &left, &out, &room);
	bool valid = !room && character <= LAST_CHARACTER;
	*text = valid ? in : *text + 1;
	return valid ? character : NOT_A_CHARACTER;
}

static const char *replacement(wchar_t character, enum text_use use)
{
	if (character == NOT_A_CHARACTER)
		return "\ufffd";
	if (use == TEXT_UNICODE)
		return NULL;
	switch (character) {
	case '\t' ... '\r':
	case 0x2028 ... 0x2029: /* line and paragraph separators */
		return " ";
	case 0 ... '\t' - 1:
	case '\r' + 1 ... ' ' - 1:
	case 0x7f ... 0x9f:
	case 0xfffe ... 0xffff: /* XML forbids them */
		return "?";
	case ';':
		return use == TEXT_FOLDED ? ":" : NULL;
	case '<':
		return use == TEXT_XML ? "&lt;" : NULL;
	case '>':
		return use == TEXT_XML ? "&gt;" : NULL;
	case '&':
		return use == TEXT_XML ? "&amp;" : NULL;
	case '"':
		return use == TEXT_XML ? "&quot;" : NULL;
	default:
		return NULL;
	}
}

void put_escaped(struct buffer *out, const char *text, enum text_use use)
{
	const char *end = strchr(text, '\0'), *pending = text;
	while (text < end) {
		const char *start = text, *other = replacement(next_character(&text, end - text), use);
		if (!other)
			continue;
		buffer_put(out, pending, start - pending);
		buffer_put_text(out, other);
		pending = text;
	}
	buffer_put(out, pending, end - pending);
}

char *escaped(const char *text, enum text_use use)
{
	struct buffer out = {0};
	put_escaped(&out, text, use);
	buffer_put_u8(&out, 0);
	if (out.failed)
		alloc_fail();
	return (char *)out.data;
}

struct json_object *json_text(const char *text)
{
	AUTO_FREE char *valid = escaped(text, TEXT_UNICODE);
	struct json_object *string = json_object_new_string(valid);
	if (!string)
		alloc_fail();
	return string;
}

void put_json_string(struct buffer *out, const char *text)
{
	struct json_object *string = json_text(text);
	buffer_put_text(out, json_object_to_json_string_ext(string, JSON_STYLE));
	json_object_put(string);
}
