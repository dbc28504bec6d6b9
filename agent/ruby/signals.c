#include "agent/ruby/signals.h"

#include <errno.h>
#include <signal.h>
#include <unistd.h>

#include "agent/core/context.h"
#include "agent/core/imports.h"
#include "agent/ruby/careful_memory.h"

enum { TRAP_FROM_PERF = 6 };

static struct shared_signal {
	int number;
	/* Two, so that a handler never sees one half written. */
	struct sigaction hosts[2];
	_Atomic unsigned current;
} shared[] = {{SIGTRAP}, {SIGSEGV}};

static void (*sample_handler)(const ucontext_t *context);
static pid_t owner;

static struct shared_signal *find(int number)
{
	return number == SIGTRAP ? &shared[0] : number == SIGSEGV ? &shared[1] : NULL;
}

static void pass_on(int number, siginfo_t *info, void *context)
{
	const struct shared_signal *entry = find(number);
	const struct sigaction *action = &entry->hosts[entry->current];
	bool was_sent = info->si_code <= 0;
	if (action->sa_handler == SIG_IGN && was_sent)
		return;
	if (action->sa_handler == SIG_DFL || action->sa_handler == SIG_IGN) {
		signal(number, SIG_DFL);
		/* A fault comes again by itself, with its own address. */
		if (was_sent || number != SIGSEGV)
			raise(number);
	} else if (action->sa_flags & SA_SIGINFO) {
		action->sa_sigaction(number, info, context);
	} else {
		action->sa_handler(number);
	}
}

static void on_signal(int number, siginfo_t *info, void *context)
{
	int host_errno = errno;
	if (number == SIGTRAP && info->si_code == TRAP_FROM_PERF) {
		sample_handler(context);
		errno = host_errno;
	} else if (number != SIGSEGV || !careful_memory_recover(context)) {
		pass_on(number, info, context);
	}
}

static void set_hosts_action(struct shared_signal *entry, const struct sigaction *action)
{
	entry->hosts[!entry->current] = *action;
	entry->current = !entry->current;
}

/* A child that is about to exec resets its signals for real. It may share our memory, through vfork. */
static int diverted_sigaction(int number, const struct sigaction *action, struct sigaction *old)
{
	struct shared_signal *entry = find(number);
	if (!entry || getpid() != owner)
		return sigaction(number, action, old);
	struct sigaction previous = entry->hosts[entry->current];
	if (action)
		set_hosts_action(entry, action);
	if (old)
		*old = previous;
	return 0;
}

/* Ruby leaves its handler for faults by a long jump, and so expects nothing else to be blocked in it. */
static void claim(struct shared_signal *entry)
{
	struct sigaction ours = {.sa_sigaction = on_signal, .sa_flags = SA_SIGINFO | SA_ONSTACK | SA_RESTART},
			 found;
	if (sigaction(entry->number, NULL, &found) || found.sa_sigaction == on_signal)
		return;
	if (entry->number == SIGTRAP) {
		sigfillset(&ours.sa_mask);
		sigdelset(&ours.sa_mask, SIGSEGV);
	}
	set_hosts_action(entry, &found);
	sigaction(entry->number, &ours, NULL);
}

bool signals_share(const struct dl_phdr_info *ruby, void (*on_sample)(const ucontext_t *context))
{
	sample_handler = on_sample;
	owner = getpid();
	if (!import_divert(ruby, "sigaction", diverted_sigaction))
		return false;
	claim(find(SIGTRAP));
	claim(find(SIGSEGV));
	return true;
}

/* An extension's handler for faults most likely calls ours in turn, and would then be called without end. */
void signals_reclaim(void)
{
	claim(find(SIGTRAP));
}

void signals_note_fork(void)
{
	owner = getpid();
}

/* Within another handler, the small signal stack has no room for a third. */
bool signals_catch_faults(const ucontext_t *interrupted)
{
	struct sigaction action;
	sigset_t blocked;
	if (!interrupted)
		pthread_sigmask(SIG_BLOCK, NULL, &blocked);
	else if (context_sp(interrupted) - (uintptr_t)interrupted->uc_stack.ss_sp <
	         interrupted->uc_stack.ss_size)
		return false;
	return !sigismember(interrupted ? &interrupted->uc_sigmask : &blocked, SIGSEGV) &&
	       !sigaction(SIGSEGV, NULL, &action) && action.sa_sigaction == on_signal;
}
