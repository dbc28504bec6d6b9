/* Tells the user's own code, where a fix can be made, from that of libraries and runtimes. Scripts and native
 * code are judged by where their files are installed, and classes as user_classes.h says. */
#pragma once

#include "convert/profile/profile.h"

/* Sets each site's `is_own`, and the profile's `own_rule`. */
void user_code_settle(struct profile *profile, const struct input *input);
bool path_is_library(const char *path);
