/* The agent's own process as a `struct memory`. An agent confirms its idea of a VM's layout through the
 * guarded one, which cannot fault, and only then switches to the direct one. */
#pragma once

#include "common/vm/memory.h"

extern const struct memory direct_memory;
/* Thread-safe. A read costs several system calls, and is at most PIPE_BUF bytes long. */
extern const struct memory guarded_memory;
