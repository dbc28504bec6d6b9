/* Tells the user's own code, where a fix can be made, from that of libraries and runtimes. It goes by where
 * code is installed and by well-known packages, so that a stored profile gives the same answer anywhere. */
#pragma once

#include "convert/profile/profile.h"

bool frame_is_own(const struct frame_table *table, const struct frame *frame);
/* Sets the profile's `own_rule`. */
void user_code_settle(struct profile *profile);
bool path_is_library(const char *path);
