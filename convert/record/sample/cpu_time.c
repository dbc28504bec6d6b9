#include "convert/record/sample/cpu_time.h"

#include <sys/resource.h>
#include <unistd.h>

#include "common/base/clock.h"
#include "convert/read/proc.h"

bool cpu_time_of_thread(int32_t pid, int32_t tid, uint64_t *time)
{
	AUTO_FREE char *name = xformat("task/%d/schedstat", tid), *text = proc_read(pid, name, NULL);
	if (text && *text)
		*time = strtoull(text, NULL, 10);
	return text && *text;
}

bool cpu_time_of_process(int32_t pid, uint64_t *time)
{
	clockid_t clock;
	struct timespec used;
	if (clock_getcpuclockid(pid, &clock) || clock_gettime(clock, &used))
		return false;
	/* It is 0 in a new process, until a tick or a switch. */
	*time = clock_nanoseconds(used);
	return true;
}

/* The time of the children that a process has waited for. */
static uint64_t time_of_reaped(int32_t pid)
{
	enum { FIELDS_BEFORE_CUTIME = 14 }; /* from the end of the name on */
	AUTO_FREE char *text = proc_read(pid, "stat", NULL);
	char *at = text ? strrchr(text, ')') : NULL;
	for (int i = 0; i < FIELDS_BEFORE_CUTIME; i++)
		strsep(&at, " ");
	if (!at)
		return 0;
	uint64_t user = strtoull(at, &at, 10), system = strtoull(at, NULL, 10);
	return (user + system) * (SECOND / sysconf(_SC_CLK_TCK));
}

uint64_t cpu_time_of_descendants(void)
{
	struct rusage reaped;
	getrusage(RUSAGE_CHILDREN, &reaped);
	uint64_t total = (reaped.ru_utime.tv_sec + reaped.ru_stime.tv_sec) * SECOND +
	                 (reaped.ru_utime.tv_usec + reaped.ru_stime.tv_usec) * MICROSECOND;
	CLEANUP(id_list_free) struct id_list family = proc_children(getpid());
	for (size_t i = 0; i < family.count; i++) {
		uint64_t own = 0;
		cpu_time_of_process(family.items[i], &own);
		total += own + time_of_reaped(family.items[i]);
		CLEANUP(id_list_free) struct id_list children = proc_children(family.items[i]);
		vector_each (child, &children)
			vector_push(&family, *child);
	}
	return total;
}
