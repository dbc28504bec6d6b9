#include "convert/read/source/url.h"

#include <ctype.h>

#include "common/base/alloc.h"
#include "common/base/text.h"

bool url_has_scheme(const char *url)
{
	size_t length = strspn(url, "abcdefghijklmnopqrstuvwxyz0123456789+-");
	return length > 1 && !isdigit((unsigned char)*url) && url[length] == ':';
}

static void put_decoded(struct buffer *out, const char *text, const char *end)
{
	for (; text < end; text++) {
		bool escaped = end - text > 2 && *text == '%' && isxdigit((unsigned char)text[1]) &&
		               isxdigit((unsigned char)text[2]);
		buffer_put_u8(out, escaped ? (char)strtoul((char[]){text[1], text[2], 0}, NULL, 16) : *text);
		text += escaped ? 2 : 0;
	}
}

void url_put_script_name(struct buffer *out, const char *name, const char *end)
{
	const char *path = text_after(name, "file://");
	if (path)
		put_decoded(out, path, end);
	else if (end > name)
		buffer_put(out, name, end - name);
}

/* By the text alone: the files need not exist here. */
static char *normalise(char *path)
{
	CLEANUP(buffer_free) struct buffer out = {0};
	for (char *part; (part = strsep(&path, "/"));) {
		if (text_equal(part, "..")) {
			const uint8_t *slash = out.size ? memrchr(out.data, '/', out.size) : NULL;
			out.size = slash ? slash - out.data : 0;
		} else if (*part && !text_equal(part, ".")) {
			buffer_put_u8(&out, '/');
			buffer_put_text(&out, part);
		}
	}
	return xstrdup(buffer_string(&out));
}

char *url_resolve(const char *base, const char *url)
{
	CLEANUP(buffer_free) struct buffer path = {0};
	/* The slash that follows a host stays. */
	const char *on_this_host = text_after(url, "file://localhost/");
	const char *text = on_this_host ? on_this_host - 1 : text_after(url, "file://") ?: text_after(url, "file:") ?: url;
	if (!*url)
		return xstrdup(base);
	if (text == url && (url_has_scheme(url) || *base != '/'))
		return xstrdup(url);
	buffer_put(&path, base, *text == '/' ? 0 : path_last_part(base) - base);
	buffer_put_u8(&path, '/');
	put_decoded(&path, text, strchr(text, '\0'));
	AUTO_FREE char *joined = xstrdup(buffer_string(&path));
	return normalise(joined);
}

int base64_digit(char digit)
{
	switch (digit) {
	case 'A' ... 'Z':
		return digit - 'A';
	case 'a' ... 'z':
		return digit - 'a' + 26;
	case '0' ... '9':
		return digit - '0' + 52;
	default:
		return digit == '+' ? 62 : digit == '/' ? 63 : -1;
	}
}

bool url_put_data(struct buffer *out, const char *url)
{
	static const char base64_mark[] = ";base64";
	const char *at = strchr(url, ',');
	if (!at)
		return false;
	if (!memmem(url, at++ - url, base64_mark, strlen(base64_mark))) {
		put_decoded(out, at, strchr(at, '\0'));
		return true;
	}
	uint32_t bits = 0;
	for (int count = 0, digit; (digit = base64_digit(*at)) >= 0; at++) {
		bits = bits << 6 | digit;
		if ((count += 6) >= 8)
			buffer_put_u8(out, bits >> (count -= 8));
	}
	return !at[strspn(at, "=")];
}
