/* The process's own memory, read from a signal handler while the VM may be changing it. A read is a plain
 * copy whose fault is caught. What that cannot reach, such as a page that the collector has locked while it
 * compacts, the kernel reads for us. Async-signal-safe. */
#pragma once

#include <ucontext.h>

#include "common/vm/memory.h"

struct careful_reader {
	bool may_fault; /* careful_memory_recover will be called if it does */
	int kernel_view;
	unsigned kernel_reads;
};

struct careful_reader careful_reader_open(bool may_fault);
struct memory careful_memory(struct careful_reader *reader);
void careful_reader_close(struct careful_reader *reader);

/* For the handler of SIGSEGV. True if the fault was in a read, which then fails once the handler returns. */
bool careful_memory_recover(ucontext_t *context);
