#include "agent/core/side_stacks/signals.h"

#include "agent/core/linking/imports.h"
#include "agent/core/sampling/host_action.h"
#include "agent/core/side_stacks/careful_memory.h"
#include "common/arch/host.h"

static struct host_action vms;

static void on_signal(int number, siginfo_t *info, void *context)
{
	struct sigaction action = host_action_get(&vms);
	bool was_sent = info->si_code <= 0;
	if (careful_memory_recover(context) || (action.sa_handler == SIG_IGN && was_sent))
		return;
	if (action.sa_handler != SIG_DFL && action.sa_handler != SIG_IGN) {
		host_action_call(&action, info, context);
		return;
	}
	signal(number, SIG_DFL);
	/* A fault comes again by itself, with its own address. */
	if (was_sent)
		raise(number);
}

static int diverted_sigaction(int number, const struct sigaction *action, struct sigaction *old)
{
	if (number != SIGSEGV || !host_action_is_kept(&vms))
		return sigaction(number, action, old);
	host_action_set(&vms, action, old);
	return 0;
}

/* A VM may leave its handler for faults by a long jump, and then expects nothing else to be blocked in it. */
void signals_share(const struct dl_phdr_info *vm)
{
	struct sigaction ours = {.sa_sigaction = on_signal, .sa_flags = SA_SIGINFO | SA_ONSTACK | SA_RESTART},
			 found;
	if (sigaction(SIGSEGV, NULL, &found) || !import_divert(vm, "sigaction", diverted_sigaction))
		return;
	host_action_keep(&vms, &found);
	sigaction(SIGSEGV, &ours, NULL);
}

void signals_note_fork(void)
{
	host_action_note_fork(&vms);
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

sigset_t signals_unblock_faults(void)
{
	sigset_t faults, mask;
	sigemptyset(&faults);
	sigaddset(&faults, SIGSEGV);
	pthread_sigmask(SIG_UNBLOCK, &faults, &mask);
	return mask;
}

void signals_restore_mask(const sigset_t *mask)
{
	pthread_sigmask(SIG_SETMASK, mask, NULL);
}
