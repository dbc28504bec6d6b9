/* Finds the function that a user means. A query is NAME or NAME@PLACE. NAME is the function's name, with or
 * without its signature, or else the end of it, or else any part. PLACE is the end of its file, with or
 * without its first line, or its library. */
#pragma once

#include "convert/profile/profile.h"

/* How well a function matches: 0 not at all, and of those that do, only the best are meant. */
unsigned function_match(const struct profile *profile, const struct function *function, const char *query);
/* The shortest of its queries that matches no rival as well, for the caller to free. */
char *function_query(const struct profile *profile, const struct function *function,
                     const struct function *const *rivals, size_t rival_count);
