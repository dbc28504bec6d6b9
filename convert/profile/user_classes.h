/* Which classes are the user's own, in a runtime that has packages. No list of libraries is complete, so it
 * goes by evidence: a class is part of a web application, has its source here, was loaded from a directory,
 * or lies beside the main class. Such a class vouches for all of its organisation's packages, such as
 * com.shop.*, in any archive. Only without any evidence do all but the well-known packages count. */
#pragma once

#include "convert/profile/profile.h"

/* Sets `is_own`, which is by function, for those of runtimes that have packages. Returns a phrase for them,
 * such as "com.shop.* (the main class's package)", for the caller to free; NULL if there are none. */
char *find_user_classes(const struct profile *profile, const struct path_list *projects, bool *is_own);
