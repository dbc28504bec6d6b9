#include "agent/ruby/signal_stacks.h"

#include <pthread.h>
#include <signal.h>
#include <stdlib.h>

#include "agent/core/linking/imports.h"

static pthread_key_t own_stack;

static void release(void *stack)
{
	stack_t current;
	if (!sigaltstack(NULL, &current) &&
	    (current.ss_sp != stack || !sigaltstack(&(stack_t){.ss_flags = SS_DISABLE}, NULL)))
		free(stack);
}

/* Without memory, a thread is better off with Ruby's stack than with none. */
static int diverted_sigaltstack(const stack_t *wanted, stack_t *old)
{
	if (!wanted || (wanted->ss_flags & SS_DISABLE))
		return sigaltstack(wanted, old);
	void *earlier = pthread_getspecific(own_stack), *stack = malloc(wanted->ss_size);
	if (!stack || pthread_setspecific(own_stack, stack)) {
		free(stack);
		return sigaltstack(wanted, old);
	}
	int result = sigaltstack(&(stack_t){.ss_sp = stack, .ss_size = wanted->ss_size}, old);
	if (earlier && !result)
		free(earlier);
	return result;
}

void signal_stacks_replace(const struct dl_phdr_info *vm)
{
	stack_t current;
	if (!pthread_key_create(&own_stack, release) &&
	    import_divert(vm, "sigaltstack", diverted_sigaltstack) && !sigaltstack(NULL, &current) &&
	    !current.ss_flags)
		diverted_sigaltstack(&current, NULL);
}
