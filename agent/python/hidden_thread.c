#include "agent/python/hidden_thread.h"

#include <errno.h>
#include <stdio.h>
#include <sys/stat.h>

#include "agent/core/control.h"
#include "agent/core/linking/imports.h"
#include "agent/core/linking/interposition.h"
#include "common/base/text.h"

static int (*real_unshare)(int flags), (*real_setns)(int fd, int type);

/* A folder has a link for each folder in it, and two more. It leaves errno alone. */
static bool has_one_thread_besides_ours(void)
{
	int saved_errno = errno;
	struct stat tasks;
	bool answer = !stat("/proc/self/task", &tasks) && tasks.st_nlink == 2 + 2;
	errno = saved_errno;
	return answer;
}

/* From 3.12 on, os.fork warns if this file shows several threads. Without the file, it counts Python's. */
static FILE *diverted_fopen(const char *path, const char *mode)
{
	if (!text_equal(path, "/proc/self/stat") || !text_equal(mode, "r") || !has_one_thread_besides_ours())
		return fopen(path, mode);
	errno = ENOENT;
	return NULL;
}

/* The kernel lets only a process with one thread change some of its namespaces. */
static int change_namespace(int (*change)(int, int), int first, int second)
{
	int result = change(first, second);
	if (!result || (errno != EINVAL && errno != EUSERS) || !has_one_thread_besides_ours() ||
	    !control_end_thread())
		return result;
	result = change(first, second);
	int saved_errno = errno;
	control_start_thread();
	errno = saved_errno;
	return result;
}

static int call_unshare(int flags, int unused)
{
	return real_unshare(flags);
}

static int interposed_unshare(int flags)
{
	return change_namespace(call_unshare, flags, 0);
}

static int interposed_setns(int fd, int type)
{
	return change_namespace(real_setns, fd, type);
}

/* Before 3.12, programs call the last two through ctypes. */
void hide_control_thread(const struct dl_phdr_info *python)
{
	import_divert(python, "fopen", diverted_fopen);
	import_divert(python, "fopen64", diverted_fopen);
	interpose("unshare", interposed_unshare, (void **)&real_unshare);
	interpose("setns", interposed_setns, (void **)&real_setns);
}
