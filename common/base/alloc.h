/* Allocation for the converter, which has no use for a partial result: these functions never return NULL.
 * An agent must survive a failed allocation, so it uses buffer.h and plain malloc instead. */
#pragma once

#include <stdarg.h>
#include <stddef.h>
#include <stdlib.h>

#define ARRAY_SIZE(array) (sizeof(array) / sizeof((array)[0]))
#define MIN(a, b) ((a) < (b) ? (a) : (b))
#define MAX(a, b) ((a) > (b) ? (a) : (b))
#define ALIGN_UP(value, unit) (((value) + (unit)-1) / (unit) * (unit))
#define PRINTF_LIKE(position) __attribute__((format(printf, position, (position) + 1)))

/* Runs `release(&variable)` when the variable leaves its scope. */
#define CLEANUP(release) __attribute__((cleanup(release)))
#define AUTO_FREE CLEANUP(free_indirect)

static inline void free_indirect(void *pointer)
{
	free(*(void **)pointer);
}

/* The handler must not return. Without one, the process aborts. */
void alloc_on_failure(void (*handler)(void));
_Noreturn void alloc_fail(void);

__attribute__((returns_nonnull)) void *xcalloc(size_t count, size_t size);
__attribute__((returns_nonnull)) void *xreallocarray(void *old, size_t count, size_t size);
/* The copy has a NUL after its `size` bytes. */
__attribute__((returns_nonnull)) void *xmemdup(const void *bytes, size_t size);
__attribute__((returns_nonnull)) char *xstrdup(const char *text);
__attribute__((returns_nonnull)) PRINTF_LIKE(1) char *xformat(const char *format, ...);
__attribute__((returns_nonnull, format(printf, 1, 0))) char *xvformat(const char *format, va_list arguments);
