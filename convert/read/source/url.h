/* The URLs by which JavaScript names its files. */
#pragma once

#include <stdbool.h>

#include "common/base/buffer.h"

bool url_has_scheme(const char *url);
/* Appends a script's name, with a file: URL turned into its path. */
void url_put_script_name(struct buffer *out, const char *name, const char *end);
/* The path of a relative or a file: URL, seen from the file `base`, with no "." or ".." parts. Any other URL
 * comes back as it is, as does a relative one if `base` is no absolute path. The caller frees the result. */
char *url_resolve(const char *base, const char *url);
/* Appends the content of a data: URL. False if it is malformed. */
bool url_put_data(struct buffer *out, const char *url);
/* The value of a base64 digit, or -1. */
int base64_digit(char digit);
