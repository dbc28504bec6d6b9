/* The Ruby that the hook finds itself in, by the names that it exports. No header of Ruby's is needed. */
#pragma once

#include <link.h>

#include "agent/core/side_stacks/careful_memory.h"
#include "agent/core/side_stacks/side_walk.h"
#include "common/vm/cruby/cruby_frames.h"

struct ruby_host {
	struct dl_phdr_info file; /* libruby, or the program that has it built in */
	int (*is_collecting)(void);
	int (*postpone)(unsigned flags, void (*job)(void *), void *data); /* async-signal-safe */
	void *const *zjit_entry; /* NULL, or points at NULL, while ZJIT is off */
	uint64_t eval_main;      /* a function that calls rb_vm_exec */
	struct cruby vm;         /* with no memory: each user brings its own */
	uint64_t context_slot;   /* how far below a thread's pointer its context is */
	uint64_t initial_stack;  /* see cruby_put_process_title; 0 if libc does not tell */
	uint64_t main_ractor;
	bool knows_gvl; /* the layout of its scheduler is confirmed too */
};

/* The VM, read with care by one thread for a moment. It must not be copied. Async-signal-safe. */
struct ruby_view {
	const struct ruby_host *host;
	struct cruby vm;
	struct careful_reader reader;
	struct memory memory;
};

/* Call on Ruby's main thread. Says why if it fails. */
bool ruby_host_find(struct ruby_host *host);

/* See signals_catch_faults. */
void ruby_view_open(struct ruby_view *view, const struct ruby_host *host, bool catches_faults);
void ruby_view_close(struct ruby_view *view);
/* The execution context of the thread with that thread pointer; 0 if it has none. */
uint64_t ruby_context_at(const struct ruby_view *view, uint64_t thread_pointer);
/* Whether the calling thread, which runs that context, is in the garbage collector. */
bool ruby_is_collecting(const struct ruby_view *view, uint64_t context);
