/* The names that depend on what else a profile has. profile_end_input gives them. */
#pragma once

#include "convert/profile/profile.h"

/* Sets each function's `title`. */
void name_functions(struct profile *profile);
/* Sets each track's `pool`. */
void name_pools(struct profile *profile);
