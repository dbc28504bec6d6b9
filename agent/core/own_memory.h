/* The agent's own process as a `struct memory`. An agent confirms its idea of a VM's layout through the
 * guarded one, which cannot fault, and only then switches to the direct one. */
#pragma once

#include "common/vm/memory.h"

extern const struct memory direct_memory;
/* Thread-safe. A read costs several system calls, and is at most PIPE_BUF bytes long. */
extern const struct memory guarded_memory;

/* Whether a byte can be written without a fault. No other thread may be changing it. */
bool own_memory_is_writable(void *byte);

enum { COPIED_PAGE_SIZE = 4096, COPIED_PAGE_COUNT = 64 };

/* As safe as the guarded memory, and fast where reads lie close together. It sees each page as it was when
 * first read. Zero it to begin. Not thread-safe. */
struct copied_pages {
	uint64_t starts[COPIED_PAGE_COUNT];
	uint8_t bytes[COPIED_PAGE_COUNT][COPIED_PAGE_SIZE];
};

struct memory copied_memory(struct copied_pages *pages);
