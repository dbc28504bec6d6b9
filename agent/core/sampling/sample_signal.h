/* The one signal by which a sample interrupts a thread. It is SIGURG, which is ignored by default, and which
 * no program takes for a crash or an order. So it does no harm after a reset, a fork or an exec.
 *
 * The host never sees it either. Our handler stays in place whatever the host and its libraries ask of libc,
 * and passes each SIGURG that is not a sample's on to the action that they believe they have set. */
#pragma once

#include <signal.h>
#include <stdbool.h>
#include <ucontext.h>

enum sample_source { SOURCE_TIMER, SOURCE_PERF_EVENT, SOURCE_COUNT };

/* Runs in the signal handler. Returns false if the signal is the host's after all. */
typedef bool sample_handler(const siginfo_t *info, const ucontext_t *context);

/* Installs the handler for one source of samples. It is never removed, since a last signal may still be
 * pending. Returns false if it cannot be installed. */
bool sample_signal_claim(enum sample_source source, sample_handler *handler);
/* Installs our handler again if the host has replaced it with a raw system call, and returns true if so. Call
 * it regularly. */
bool sample_signal_reclaim(void);
/* Call in a forked child that goes on as the same program. */
void sample_signal_note_fork(void);
