/* How a launched process tells its recorder why an agent is not loaded as usual. The process itself prints
 * nothing, and the recorder's summary has the note. Async-signal-safe; it never waits. */
#pragma once

#include <sys/types.h>

/* The recorder is the one that `environment` names. `pid` is 0 for this process. The reason is the texts that
 * follow, up to a NULL, put together. */
__attribute__((sentinel)) void note_send(char *const *environment, pid_t pid, const char *program, ...);
