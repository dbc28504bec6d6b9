#include "agent/core/sampling/sample_signal.h"

#include <errno.h>
#include <unistd.h>

#include "agent/core/linking/interposition.h"
#include "agent/core/sampling/host_action.h"
#include "common/control/message.h"

/* In si_errno while the host's handler runs, in case that calls the handler that it found, which is ours. */
enum { BEING_PASSED_ON = -1 };

static sample_handler *_Atomic handlers[SOURCE_COUNT];
static struct host_action hosts;

static int (*real_sigaction)(int, const struct sigaction *, struct sigaction *);
static sighandler_t (*real_signal)(int, sighandler_t), (*real_sysv_signal)(int, sighandler_t);

static void pass_on(siginfo_t *info, ucontext_t *context)
{
	struct sigaction action = host_action_get(&hosts);
	sigset_t mask = context->uc_sigmask;
	if (action.sa_handler == SIG_DFL || action.sa_handler == SIG_IGN || info->si_errno == BEING_PASSED_ON)
		return;
	if (action.sa_flags & SA_RESETHAND)
		host_action_set(&hosts, &(struct sigaction){.sa_handler = SIG_DFL}, NULL);
	sigorset(&mask, &mask, &action.sa_mask);
	if (!(action.sa_flags & SA_NODEFER))
		sigaddset(&mask, SAMPLE_SIGNAL);
	pthread_sigmask(SIG_SETMASK, &mask, NULL);
	info->si_errno = BEING_PASSED_ON;
	host_action_call(&action, info, context);
}

static void on_signal(int number, siginfo_t *info, void *context)
{
	int host_errno = errno;
	/* A socket's urgent data comes with SI_KERNEL. */
	sample_handler *handler = info->si_code == SI_TIMER  ? handlers[SOURCE_TIMER]
	                          : info->si_code == POLL_IN ? handlers[SOURCE_PERF_EVENT]
	                                                     : NULL;
	bool is_ours = handler && handler(info, context);
	errno = host_errno;
	if (!is_ours)
		pass_on(info, context);
}

static bool is_shared(int number)
{
	return number == SAMPLE_SIGNAL && host_action_is_kept(&hosts);
}

static int interposed_sigaction(int number, const struct sigaction *action, struct sigaction *old)
{
	if (!is_shared(number))
		return real_sigaction(number, action, old);
	host_action_set(&hosts, action, old);
	return 0;
}

static sighandler_t set_hosts_handler(sighandler_t handler, unsigned flags)
{
	struct sigaction old;
	host_action_set(&hosts, &(struct sigaction){.sa_handler = handler, .sa_flags = (int)flags}, &old);
	return old.sa_handler;
}

static sighandler_t interposed_signal(int number, sighandler_t handler)
{
	return is_shared(number) ? set_hosts_handler(handler, SA_RESTART) : real_signal(number, handler);
}

/* This is what `signal` stands for in a program that is compiled as strict ISO C. */
static sighandler_t interposed_sysv_signal(int number, sighandler_t handler)
{
	return is_shared(number) ? set_hosts_handler(handler, SA_RESETHAND | SA_NODEFER)
	                         : real_sysv_signal(number, handler);
}

/* True if another action was in place. */
static bool install(void)
{
	struct sigaction ours = {.sa_sigaction = on_signal, .sa_flags = SA_SIGINFO | SA_RESTART | SA_ONSTACK},
			 found;
	sigfillset(&ours.sa_mask);
	sigdelset(&ours.sa_mask, SIGSEGV); /* a handler may catch its own faults */
	if (real_sigaction(SAMPLE_SIGNAL, NULL, &found) || found.sa_sigaction == on_signal)
		return false;
	host_action_keep(&hosts, &found);
	return !real_sigaction(SAMPLE_SIGNAL, &ours, NULL);
}

bool sample_signal_claim(enum sample_source source, sample_handler *handler)
{
	handlers[source] = handler;
	if (!real_sigaction) {
		real_sigaction = sigaction;
		interpose("sigaction", interposed_sigaction, (void **)&real_sigaction);
		interpose("signal", interposed_signal, (void **)&real_signal);
		interpose("__sysv_signal", interposed_sysv_signal, (void **)&real_sysv_signal);
	}
	install();
	return host_action_is_kept(&hosts);
}

bool sample_signal_reclaim(void)
{
	return real_sigaction && install();
}

void sample_signal_note_fork(void)
{
	host_action_note_fork(&hosts);
}
