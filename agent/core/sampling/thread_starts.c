#include "agent/core/sampling/thread_starts.h"

#include <pthread.h>
#include <stdlib.h>

#include "agent/core/linking/interposition.h"

struct thread_start {
	void *(*routine)(void *);
	void *argument;
};

static void (*_Atomic watcher)(void);
static int (*real_create)(pthread_t *, const pthread_attr_t *, void *(*)(void *), void *);

/* It ends in a tail call, so the thread's stack has no frame of ours. */
static void *start_thread(void *context)
{
	struct thread_start start = *(struct thread_start *)context;
	void (*on_start)(void) = watcher;
	free(context);
	if (on_start)
		on_start();
	return start.routine(start.argument);
}

static int interposed_create(pthread_t *thread, const pthread_attr_t *attributes, void *(*routine)(void *),
                             void *argument)
{
	struct thread_start *start = watcher ? malloc(sizeof(*start)) : NULL;
	if (!start)
		return real_create(thread, attributes, routine, argument);
	*start = (struct thread_start){routine, argument};
	int failure = real_create(thread, attributes, start_thread, start);
	if (failure)
		free(start);
	return failure;
}

bool thread_starts_watch(void (*on_start)(void))
{
	static bool is_interposed;
	watcher = on_start;
	if (on_start && !real_create)
		is_interposed = interpose("pthread_create", interposed_create, (void **)&real_create);
	return is_interposed;
}
