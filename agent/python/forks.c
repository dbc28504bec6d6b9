#include "agent/python/forks.h"

#include <errno.h>
#include <pthread.h>
#include <stdatomic.h>
#include <stdio.h>
#include <sys/stat.h>

#include "agent/core/linking/imports.h"
#include "common/base/text.h"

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

/* A folder has a link for each folder in it, and two more. */
static bool has_one_thread_besides_ours(void)
{
	struct stat tasks;
	return !stat("/proc/self/task", &tasks) && tasks.st_nlink == 2 + 2;
}

/* From 3.12 on, os.fork warns if this file shows several threads. Without the file, it counts Python's. */
static FILE *diverted_fopen(const char *path, const char *mode)
{
	if (!text_equal(path, "/proc/self/stat") || !text_equal(mode, "r") || !has_one_thread_besides_ours())
		return fopen(path, mode);
	errno = ENOENT;
	return NULL;
}

void forks_watch(const struct dl_phdr_info *python, void (*go_on)(void))
{
	go_on_in_child = go_on;
	import_divert(python, "pthread_self", diverted_pthread_self);
	import_divert(python, "fopen", diverted_fopen);
	import_divert(python, "fopen64", diverted_fopen);
}

void forks_note_child(void)
{
	is_fresh_child = true;
}
