#include "agent/python/forks.h"

#include <errno.h>
#include <pthread.h>
#include <stdatomic.h>

#include "agent/core/linking/imports.h"

static void (*go_on_in_child)(void);
static atomic_bool is_fresh_child;

/* Every version asks which thread it is as it repairs its state in a child. Python's own ways to run a
 * function there take locks that the fork may have left held. */
static pthread_t diverted_pthread_self(void)
{
	if (is_fresh_child && atomic_exchange(&is_fresh_child, false)) {
		int saved_errno = errno;
		go_on_in_child();
		errno = saved_errno;
	}
	return pthread_self();
}

void forks_watch(const struct dl_phdr_info *python, void (*go_on)(void))
{
	go_on_in_child = go_on;
	import_divert(python, "pthread_self", diverted_pthread_self);
}

void forks_note_child(void)
{
	is_fresh_child = true;
}
