/* The Ruby that the hook finds itself in, by the names that it exports. No header of Ruby's is needed. */
#pragma once

#include <link.h>

#include "common/vm/cruby/cruby_frames.h"

struct ruby_host {
	struct dl_phdr_info file; /* libruby, or the program that has it built in */
	int (*is_collecting)(void);
	int (*postpone)(unsigned flags, void (*job)(void *), void *data); /* async-signal-safe */
	void *const *zjit_entry; /* NULL, or points at NULL, while ZJIT is off */
	uint64_t eval_main;      /* a function that calls rb_vm_exec */
	struct cruby vm;         /* with no memory: each user brings its own */
	uint64_t context_slot;   /* how far below a thread's pointer its context is */
};

/* Call on Ruby's main thread. Says why if it fails. */
bool ruby_host_find(struct ruby_host *host);
/* The innermost frames of the calling thread, read through `vm`. Async-signal-safe. */
struct cruby_frames ruby_current_frames(const struct ruby_host *host, const struct cruby *vm);
