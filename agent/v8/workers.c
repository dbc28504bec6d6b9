#include "agent/v8/workers.h"

#include <dlfcn.h>
#include <pthread.h>
#include <sys/epoll.h>

#include "agent/core/linking/imports.h"
#include "agent/core/linking/loaded_file.h"
#include "agent/core/log.h"
#include "agent/v8/isolates.h"

static const struct v8_host *host;
static pthread_key_t thread_is_known;

static void notice_thread(void)
{
	if (!pthread_getspecific(thread_is_known) && isolates_add_later(host))
		pthread_setspecific(thread_is_known, host);
}

static int on_epoll_pwait(int epoll, struct epoll_event *events, int most, int timeout, const sigset_t *mask)
{
	notice_thread();
	return epoll_pwait(epoll, events, most, timeout, mask);
}

/* libuv used this one before 1.45. */
static int on_epoll_wait(int epoll, struct epoll_event *events, int most, int timeout)
{
	notice_thread();
	return epoll_wait(epoll, events, most, timeout);
}

void workers_watch(const struct v8_host *own_host)
{
	struct dl_phdr_info libuv;
	host = own_host;
	if (!host->is_node)
		return;
	if (loaded_file_find(&libuv, (uintptr_t)dlsym(RTLD_DEFAULT, "uv_run")) &&
	    !pthread_key_create(&thread_is_known, NULL) &&
	    import_divert(&libuv, "epoll_pwait", on_epoll_pwait))
		import_divert(&libuv, "epoll_wait", on_epoll_wait);
	else
		agent_log("cannot watch for workers, so only those that load the agent are recorded");
}
