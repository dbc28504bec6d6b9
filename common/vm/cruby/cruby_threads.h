/* Ruby's threads: their names, and how they stand with the global VM lock (GVL). Each Ractor has a GVL of its
 * own. A thread is the address of the VM's record of it, as cruby_context_thread gives it. */
#pragma once

#include "common/vm/cruby/cruby_objects.h"

bool cruby_holds_gvl(const struct cruby *vm, uint64_t thread);
/* Checks the layout against a thread that is known to hold the GVL, and adjusts it to the libc. */
bool cruby_confirm_gvl(struct cruby *vm, uint64_t holder);
/* True if the thread is ready to run Ruby code, and queues for the GVL. */
bool cruby_waits_for_gvl(const struct cruby *vm, uint64_t thread);
/* While a collection is going on: whether this thread is the one that does it. */
bool cruby_is_collector(const struct cruby *vm, uint64_t thread);

uint64_t cruby_thread_ractor(const struct cruby *vm, uint64_t thread);
/* How many Ractors are running in the thread's VM. */
uint32_t cruby_ractor_count(const struct cruby *vm, uint64_t thread);

/* Each appends text, and returns whether there was any. */
bool cruby_put_thread_name(const struct cruby *vm, uint64_t thread, struct buffer *out);
/* What the program has set with `$0 =` or Process.setproctitle. `initial_stack` is the stack pointer with
 * which the process started, where its argument count and vector are. */
bool cruby_put_process_title(const struct cruby *vm, uint64_t initial_stack, struct buffer *out);
