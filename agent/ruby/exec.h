/* A recorder's SIGTRAP that is on its way during an exec would kill the new program. So before Ruby execs,
 * the hook has the recorder take its event away. */
#pragma once

#include <link.h>
#include <stdbool.h>

/* False if Ruby's calls cannot be diverted. */
bool exec_guard_install(const struct dl_phdr_info *ruby);
