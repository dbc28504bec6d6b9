/* Shares SIGSEGV with the VM, so that the agent can catch the faults of its own reads. Our handler stays in
 * place, and passes on whatever is not ours to the action that the VM believes it has set. An extension's own
 * handler replaces ours for real, and reads then go through the kernel. */
#pragma once

#include <link.h>
#include <signal.h>
#include <stdbool.h>
#include <ucontext.h>

void signals_share(const struct dl_phdr_info *vm);
/* Call in a forked child that goes on as the same program. */
void signals_note_fork(void);
/* Whether a fault in careful_memory.h's copying would reach us now. `interrupted` is NULL outside a handler.
 * Async-signal-safe. */
bool signals_catch_faults(const ucontext_t *interrupted);
/* For the control thread, which blocks every signal. Returns its mask, for signals_restore_mask. */
sigset_t signals_unblock_faults(void);
void signals_restore_mask(const sigset_t *mask);
