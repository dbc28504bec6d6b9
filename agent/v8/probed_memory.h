/* The agent's own process as a `struct memory` that cannot fault and is quick enough for a signal handler. It
 * asks the kernel once whether a page can be read, and then reads it directly. Async-signal-safe, and keeps
 * errno. */
#pragma once

#include "common/vm/memory.h"

enum { PROBED_PAGE_COUNT = 64 };

/* Zero it to begin, and use it only for a moment: a page may be unmapped later. */
struct probed_pages {
	uint64_t readable[PROBED_PAGE_COUNT];
};

struct memory probed_memory(struct probed_pages *pages);
