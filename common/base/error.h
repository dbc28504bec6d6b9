/* The one error type. A function that can fail returns a pointer to an error, NULL for success, and the
 * caller owns it. Nothing below the command line prints one. */
#pragma once

#include <stdint.h>

#include "common/base/alloc.h"

#define NO_OFFSET UINT64_MAX

struct error {
	char *file; /* NULL if no file is at fault */
	uint64_t offset;
	char *cause;
	const char *remedy; /* static text, or NULL */
};

__attribute__((returns_nonnull))
PRINTF_LIKE(2) struct error *error_new(const char *file, const char *format, ...);
/* "ACTION: what errno says". */
__attribute__((returns_nonnull)) struct error *error_from_errno(const char *file, const char *action);
__attribute__((returns_nonnull)) struct error *error_at(struct error *error, uint64_t offset);
__attribute__((returns_nonnull)) struct error *error_with_remedy(struct error *error, const char *remedy);
/* Frees the error, and returns its text for the caller to free. */
char *error_into_text(struct error *error);
void error_free(struct error *error);
