/* The action that the host believes it has set for a signal, while a handler of the agent's is really in
 * place. A zeroed one is not kept. Async-signal-safe. */
#pragma once

#include <signal.h>
#include <stdbool.h>
#include <unistd.h>

struct host_action {
	/* Two, so that a handler never sees one half written. */
	struct sigaction copies[2];
	_Atomic unsigned current;
	_Atomic pid_t owner;
};

static inline struct sigaction host_action_get(const struct host_action *kept)
{
	return kept->copies[kept->current];
}

/* Like sigaction: either may be NULL, and they may be the same. */
static inline void host_action_set(struct host_action *kept, const struct sigaction *action,
                                   struct sigaction *old)
{
	struct sigaction previous = host_action_get(kept);
	if (action) {
		kept->copies[!kept->current] = *action;
		kept->current = !kept->current;
	}
	if (old)
		*old = previous;
}

/* Begins to keep it, as the agent's handler replaces `found`. */
static inline void host_action_keep(struct host_action *kept, const struct sigaction *found)
{
	host_action_set(kept, found, NULL);
	kept->owner = getpid();
}

/* False in a child that is about to exec. That must set its signals for real, and may share our memory. */
static inline bool host_action_is_kept(const struct host_action *kept)
{
	return kept->owner == getpid();
}

/* For a forked child that goes on as the same program. */
static inline void host_action_note_fork(struct host_action *kept)
{
	if (kept->owner)
		kept->owner = getpid();
}

/* For an action that is neither SIG_DFL nor SIG_IGN. */
static inline void host_action_call(const struct sigaction *action, siginfo_t *info, void *context)
{
	if (action->sa_flags & SA_SIGINFO)
		action->sa_sigaction(info->si_signo, info, context);
	else
		action->sa_handler(info->si_signo);
}
