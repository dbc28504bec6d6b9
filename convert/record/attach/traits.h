/* What shows, from outside, which runtime a process is and whether it can be attached to. */
#pragma once

#include "convert/record/target.h"

/* Whether it has mapped the code of a file whose name matches the pattern. */
bool target_has_library(const struct target *target, const char *pattern);
/* Whether its program, not a library, has the symbol. */
bool target_exports(const struct target *target, const char *symbol);
/* Whether its program asks for musl's loader. */
bool target_uses_musl(const struct target *target);
/* Whether `text` occurs in the process's command line or environment. Returns what follows its last
 * occurrence in that word, for the caller to free; or NULL. */
char *target_find_option(const struct target *target, const char *text);
/* Waits a little for a process that is starting up to set its handler. */
bool target_catches_signal(const struct target *target, int signal);
