/* Finds the function that a user means. A query is NAME or NAME@PLACE. NAME is the function's name, with or
 * without its signature, or else the end of it, or else any part. PLACE is the end of its file, with or
 * without its first line, or its library. */
#pragma once

#include "convert/profile/profile.h"

/* Scores how well a function matches a query; 0 means not at all. The query means the functions with the
 * highest score. */
unsigned function_match(const struct profile *profile, const struct function *function, const char *query);
/* The shortest query that matches this function better than any rival, for the caller to free. */
char *function_query(const struct profile *profile, const struct function *function,
                     const struct function *const *rivals, size_t rival_count);
