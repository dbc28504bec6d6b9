#include "common/vm/hotspot/java_names.h"

#include <ctype.h>
#include <stdlib.h>

#include "common/base/alloc.h"
#include "common/base/text.h"

enum { SURROGATE_LEAD = 0xed };
static const char lambda_mark[] = "$$Lambda";

static bool is_surrogate_pair(const uint8_t *at, size_t left)
{
	return left >= 6 && at[0] == SURROGATE_LEAD && (at[1] & 0xf0) == 0xa0 && at[3] == SURROGATE_LEAD &&
	       (at[4] & 0xf0) == 0xb0;
}

void java_put_text(struct buffer *out, const char *text, size_t length)
{
	const uint8_t *at = (const uint8_t *)text, *end = at + length;
	if (!memchr(text, SURROGATE_LEAD, length)) {
		buffer_put(out, text, length);
		return;
	}
	while (at < end) {
		if (!is_surrogate_pair(at, end - at)) {
			buffer_put_u8(out, *at++);
			continue;
		}
		uint32_t point = 0x10000 + ((at[1] & 0xf) << 16 | (at[2] & 0x3f) << 10 | (at[4] & 0xf) << 6 |
		                            (at[5] & 0x3f));
		buffer_put_utf8(out, point);
		at += 6;
	}
}

/* A hidden class's name has one more part, an address or a hash. No Java name starts with a digit. */
static size_t stable_length(const char *name, size_t length)
{
	size_t part = length;
	while (part && name[part - 1] != '/' && name[part - 1] != '.')
		part--;
	if (!part || part == length || name[part] < '0' || name[part] > '9')
		return length;
	const char *lambda = memmem(name, part, lambda_mark, strlen(lambda_mark));
	return lambda ? lambda - name + strlen(lambda_mark) : part - 1;
}

/* Spring, CGLIB, Guice and Byte Buddy give a generated class a part that is random, or a hash of addresses.
 */
static size_t length_before_random_part(const char *name, size_t length)
{
	static const char *const marks[] = {"CGLIB$$", "ByGuice$$", "$ByteBuddy$", "$HibernateProxy$",
	                                    "$MockitoMock$"};
	if (!memchr(name, '$', length))
		return length;
	for (size_t i = 0; i < ARRAY_SIZE(marks); i++) {
		const char *mark = memmem(name, length, marks[i], strlen(marks[i]));
		if (!mark)
			continue;
		length = mark - name + strlen(marks[i]);
		while (name[length - 1] == '$')
			length--;
	}
	return length;
}

void java_put_class_name(struct buffer *out, const char *name, size_t length)
{
	size_t start = out->size;
	java_put_text(out, name, length_before_random_part(name, stable_length(name, length)));
	for (size_t i = start; i < out->size; i++)
		if (out->data[i] == '/')
			out->data[i] = '.';
}

static const char *primitive_name(char letter)
{
	static const char letters[] = "BCDFIJSZ";
	static const char *const names[] = {"byte", "char", "double", "float",
	                                    "int",  "long", "short",  "boolean"};
	const char *found = letter ? strchr(letters, letter) : NULL;
	return found ? names[found - letters] : "?";
}

const char *java_put_type(struct buffer *out, const char *at)
{
	size_t dimensions = strspn(at, "[");
	at += dimensions;
	if (*at == 'L') {
		size_t length = strcspn(++at, ";");
		java_put_class_name(out, at, length);
		at += length;
	} else {
		buffer_put_text(out, primitive_name(*at));
	}
	while (dimensions--)
		buffer_put_text(out, "[]");
	return *at ? at + 1 : at;
}

void java_put_parameters(struct buffer *out, const char *descriptor)
{
	const char *first = *descriptor == '(' ? descriptor + 1 : descriptor;
	buffer_put_u8(out, '(');
	for (const char *at = first; *at && *at != ')'; at = java_put_type(out, at))
		if (at != first)
			buffer_put_u8(out, ',');
	buffer_put_u8(out, ')');
}

void java_put_source_path(struct buffer *out, const char *class_name, size_t length, const char *source)
{
	const char *slash = memrchr(class_name, '/', stable_length(class_name, length));
	if (slash && !strchr(source, '/'))
		java_put_text(out, class_name, slash + 1 - class_name);
	java_put_text(out, source, strlen(source));
}

/* "nested" is Spring Boot's and "war" is Tomcat's. */
static const char *past_local_schemes(const char *url)
{
	const char *rest = text_after(url, "jar:") ?: url;
	rest = text_after(rest, "nested:") ?: text_after(rest, "war:") ?: rest;
	rest = text_after(rest, "file:") ?: rest;
	while (text_after(rest, "//"))
		rest++;
	return rest;
}

/* Returns what follows the user and password, after adding what precedes them. */
static const char *skip_credentials(struct buffer *out, const char *url)
{
	const char *authority = text_after(url + strcspn(url, ":/"), "://");
	const char *end = authority ? memrchr(authority, '@', strcspn(authority, "/")) : NULL;
	if (!end)
		return url;
	buffer_put(out, url, authority - url);
	return end + 1;
}

void java_put_origin(struct buffer *out, const char *url)
{
	size_t start = out->size;
	const char *at = skip_credentials(out, past_local_schemes(url)), *end = at + strcspn(at, "?");
	while (at < end) {
		if (*at == '%' && isxdigit((uint8_t)at[1]) && isxdigit((uint8_t)at[2])) {
			buffer_put_u8(out, strtoul((char[]){at[1], at[2], 0}, NULL, 16) ?: '?');
			at += strlen("%20");
		} else if (text_after(at, "*/") || (text_after(at, "/!") && at[2] != '/')) {
			/* Tomcat's and Spring Boot's ways to write "!/". */
			buffer_put_text(out, "!/");
			at += strlen("!/");
		} else {
			buffer_put_u8(out, *at++);
		}
	}
	while (out->size > start + 1 && strchr("!/", out->data[out->size - 1]))
		out->size--;
}
