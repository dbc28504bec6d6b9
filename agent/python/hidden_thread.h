/* A Python program may count on having only one thread. This keeps the agent's own from changing what such a
 * program sees, or may do. */
#pragma once

#include <link.h>

void hide_control_thread(const struct dl_phdr_info *python);
