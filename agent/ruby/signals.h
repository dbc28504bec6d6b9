/* Shares SIGTRAP and SIGSEGV with Ruby. Our handler stays in place for each, and passes on whatever is not
 * ours to the action that Ruby believes it has set. So `trap` works as ever, and cannot expose the process to
 * a recorder's SIGTRAP. */
#pragma once

#include <link.h>
#include <stdbool.h>
#include <ucontext.h>

/* `on_sample` handles the SIGTRAP that a perf event sends. False if Ruby's calls cannot be diverted. */
bool signals_share(const struct dl_phdr_info *ruby, void (*on_sample)(const ucontext_t *context));
/* Takes a signal back from an extension that has set it directly. Its handler still gets what is not ours. */
void signals_reclaim(void);
/* Call in a forked child that goes on as Ruby. */
void signals_note_fork(void);
/* Whether a fault in careful_memory.h's copying would reach us now. `interrupted` is NULL outside a handler.
 * Async-signal-safe. */
bool signals_catch_faults(const ucontext_t *interrupted);
