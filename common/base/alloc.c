#include "common/base/alloc.h"

#include <stdio.h>
#include <string.h>

static void (*failure_handler)(void);

void alloc_on_failure(void (*handler)(void))
{
	failure_handler = handler;
}

void alloc_fail(void)
{
	if (failure_handler)
		failure_handler();
	abort();
}

static void *checked(void *memory)
{
	if (!memory)
		alloc_fail();
	return memory;
}

void *xcalloc(size_t count, size_t size)
{
	return checked(calloc(MAX(count, 1), size));
}

void *xreallocarray(void *old, size_t count, size_t size)
{
	/* glibc 2.17 has no reallocarray. */
	size_t total;
	return checked(__builtin_mul_overflow(MAX(count, 1), size, &total) ? NULL : realloc(old, total));
}

void *xmemdup(const void *bytes, size_t size)
{
	char *copy = checked(malloc(size + 1));
	if (size)
		memcpy(copy, bytes, size);
	copy[size] = '\0';
	return copy;
}

char *xstrdup(const char *text)
{
	return xmemdup(text, strlen(text));
}

char *xvformat(const char *format, va_list arguments)
{
	char *text;
	if (vasprintf(&text, format, arguments) < 0)
		alloc_fail();
	return text;
}

char *xformat(const char *format, ...)
{
	va_list arguments;
	va_start(arguments, format);
	char *text = xvformat(format, arguments);
	va_end(arguments);
	return text;
}
