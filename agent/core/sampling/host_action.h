/* The signal action that the host believes it has set, while the agent's handler is really installed. A
 * zeroed struct is not in use. Async-signal-safe. */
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

/* Call when the agent's handler replaces `found`, which becomes the host's action. */
static inline void host_action_keep(struct host_action *kept, const struct sigaction *found)
{
	host_action_set(kept, found, NULL);
	kept->owner = getpid();
}

/* True if the host's calls of sigaction should go to this struct. False in a child that is about to exec,
 * which must really set its signal actions, and after vfork shares our memory. */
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

/* Calls the host's handler. The action must be neither SIG_DFL nor SIG_IGN. */
static inline void host_action_call(const struct sigaction *action, siginfo_t *info, void *context)
{
	if (action->sa_flags & SA_SIGINFO)
		action->sa_sigaction(info->si_signo, info, context);
	else
		action->sa_handler(info->si_signo);
}
