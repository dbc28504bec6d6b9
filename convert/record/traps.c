#include "convert/record/traps.h"

#include <sys/utsname.h>
#include <unistd.h>

#include "common/base/clock.h"

/* Before Linux 6.11, a sample in the kernel sends its signal at once, which interrupts the system call. */
static bool signals_wait_for_system_calls(void)
{
	struct utsname host;
	return !uname(&host) && strverscmp(host.release, "6.11") >= 0;
}

struct perf_event_attr trap_event(const struct perf_event_attr *ordinary)
{
	struct perf_event_attr attr = *ordinary;
	attr.sigtrap = attr.remove_on_exec = attr.inherit_thread = true;
	attr.mmap = attr.mmap2 = attr.comm = attr.comm_exec = attr.context_switch = false;
	attr.exclude_kernel |= !signals_wait_for_system_calls();
	return attr;
}

void traps_add(struct traps *traps, int32_t pid, struct id_list events, uint64_t from)
{
	traps->cover_kernel = signals_wait_for_system_calls();
	vector_push(&traps->processes, (struct trapped_process){pid, events, from, UINT64_MAX});
}

static void close_events(struct trapped_process *process)
{
	process->until = MIN(process->until, clock_now());
	vector_each (fd, &process->events)
		close(*fd);
	id_list_free(&process->events);
}

void traps_remove(struct traps *traps, int32_t pid)
{
	vector_each (process, &traps->processes)
		if (process->pid == pid)
			close_events(process);
}

bool traps_cover(const struct traps *traps, const struct perf_record *record,
                 const struct perf_sample *sample)
{
	if (perf_record_mode(record) == PERF_RECORD_MISC_KERNEL && !traps->cover_kernel)
		return false;
	vector_each (process, &traps->processes)
		if (process->pid == sample->pid && sample->time >= process->from &&
		    sample->time < process->until)
			return true;
	return false;
}

void traps_forget_removed(struct traps *traps)
{
	for (size_t i = traps->processes.count; i--;)
		if (traps->processes.items[i].until != UINT64_MAX)
			traps->processes.items[i] = traps->processes.items[--traps->processes.count];
}

void traps_free(struct traps *traps)
{
	vector_each (process, &traps->processes)
		close_events(process);
	vector_free(&traps->processes);
	int_map_free(&traps->event_ids);
}
