/* Small questions about C strings. Safe for agents and in signal handlers. */
#pragma once

#include <stdbool.h>
#include <string.h>

/* What follows `prefix` in `text`, or NULL if it does not start that way. */
static inline const char *text_after(const char *text, const char *prefix)
{
	size_t length = strlen(prefix);
	return strncmp(text, prefix, length) ? NULL : text + length;
}

static inline bool text_starts_with_any(const char *text, const char *const *prefixes, size_t count)
{
	while (count && !text_after(text, prefixes[count - 1]))
		count--;
	return count;
}

/* Windows' editors start a UTF-8 file with one. */
static inline char *text_past_byte_order_mark(char *text)
{
	return (char *)text_after(text, "\xef\xbb\xbf") ?: text;
}

static inline bool text_ends_with(const char *text, const char *suffix)
{
	size_t length = strlen(text), suffix_length = strlen(suffix);
	return length >= suffix_length && !strcmp(text + length - suffix_length, suffix);
}

static inline bool text_equal(const char *a, const char *b)
{
	return !strcmp(a, b);
}

static inline const char *path_last_part(const char *path)
{
	const char *slash = strrchr(path, '/');
	return slash ? slash + 1 : path;
}
