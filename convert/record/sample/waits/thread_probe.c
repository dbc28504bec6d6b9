#include "convert/record/sample/waits/thread_probe.h"

#include <fcntl.h>
#include <sched.h>
#include <stdio.h>
#include <sys/prctl.h>
#include <sys/socket.h>
#include <sys/syscall.h>
#include <unistd.h>

#include "common/arch/host.h"
#include "common/base/clock.h"
#include "convert/io/file.h"
#include "convert/read/proc.h"

enum { NO_SYSTEM_CALL = -1, ARGUMENT_COUNT = 6 };
/* Which argument is which, for the calls whose kind depends on them. */
enum {
	FUTEX_TIMEOUT = 3,
	POLL_COUNT = 1,
	SELECT_COUNT = 0,
	FCNTL_COMMAND = 1,
	WRITE_SIZE = 2,
	RECVMSG_FLAGS = 2,
	RECVFROM_FLAGS = 3
};

static int open_file(int32_t pid, int32_t tid, const char *name)
{
	char path[64];
	snprintf(path, sizeof(path), "/proc/%d/task/%d/%s", pid, tid, name);
	return open(path, O_RDONLY | O_CLOEXEC);
}

static bool read_line(int fd, char *line, size_t room)
{
	ssize_t size = pread(fd, line, room - 1, 0);
	line[MAX(size, 0)] = '\0';
	return size > 0;
}

bool thread_probes_work(void)
{
	struct thread_probe probe;
	struct thread_counters counters;
	bool works = thread_probe_open(&probe, getpid(), getpid()) && thread_probe_count(&probe, &counters) &&
	             counters.turns;
	thread_probe_close(&probe);
	return works && thread_probes_reach(getpid());
}

bool thread_probes_reach(int32_t pid)
{
	char line[2];
	AUTO_CLOSE int fd = open_file(pid, pid, "syscall");
	return fd >= 0 && read_line(fd, line, sizeof(line));
}

/* A look that waits for a processor gets one just as some thread blocks, and so finds no fair pick of the
 * waits. From Linux 6.12 on, a thread with a short time slice preempts others as it wakes. A higher priority
 * would take most of a cgroup's weight away from the program, if that shares it. */
void thread_probes_wake_promptly(void)
{
	struct {
		uint32_t size, policy;
		uint64_t flags;
		int32_t nice;
		uint32_t priority;
		uint64_t runtime, deadline, period;
	} attributes = {sizeof(attributes)};
	prctl(PR_SET_TIMERSLACK, 1);
	if (syscall(SYS_sched_getattr, 0, &attributes, sizeof(attributes), 0) ||
	    attributes.policy != SCHED_OTHER)
		return;
	attributes.runtime = 300 * MICROSECOND;
	syscall(SYS_sched_setattr, 0, &attributes, 0);
}

bool thread_probe_open(struct thread_probe *probe, int32_t pid, int32_t tid)
{
	*probe = (struct thread_probe){pid, tid, open_file(pid, tid, "schedstat")};
	if (probe->counters_fd < 0)
		return false;
	if (descriptor_is_scarce(probe->counters_fd))
		thread_probe_close(probe);
	return true;
}

bool thread_probe_count(const struct thread_probe *probe, struct thread_counters *counters)
{
	char line[96], *at = line;
	AUTO_CLOSE int spare = probe->counters_fd < 0 ? open_file(probe->pid, probe->tid, "schedstat") : -1;
	if (!read_line(MAX(probe->counters_fd, spare), line, sizeof(line)))
		return false;
	counters->cpu_time = strtoull(at, &at, 10);
	counters->delay = strtoull(at, &at, 10);
	counters->turns = strtoull(at, &at, 10);
	return true;
}

void thread_probe_close(struct thread_probe *probe)
{
	if (probe->counters_fd >= 0)
		close(probe->counters_fd);
	probe->counters_fd = -1;
}

int thread_probe_open_place(const struct thread_probe *probe)
{
	return open_file(probe->pid, probe->tid, "syscall");
}

static enum blocking_call kind_of_call(long number, const uint64_t *arguments)
{
	switch (number) {
	case SYS_futex:
		return arguments[FUTEX_TIMEOUT] ? CALL_TIMED_FUTEX : CALL_FUTEX;
	case SYS_nanosleep:
	case SYS_clock_nanosleep:
		return CALL_SLEEP;
#ifdef SYS_poll /* Newer architectures lack these four. */
	case SYS_pause:
		return CALL_SIGNAL;
	case SYS_epoll_wait:
		return CALL_POLL;
	case SYS_select:
		return arguments[SELECT_COUNT] ? CALL_POLL : CALL_SLEEP;
	case SYS_poll:
#endif
	case SYS_ppoll:
		return arguments[POLL_COUNT] ? CALL_POLL : CALL_SLEEP;
	case SYS_pselect6:
		return arguments[SELECT_COUNT] ? CALL_POLL : CALL_SLEEP;
	case SYS_epoll_pwait:
#ifdef SYS_epoll_pwait2
	case SYS_epoll_pwait2:
#endif
		return CALL_POLL;
	case SYS_restart_syscall: /* after a stop; the frames tell which */
		return CALL_UNKNOWN;
	case SYS_accept:
	case SYS_accept4:
		return CALL_ACCEPT;
	case SYS_rt_sigtimedwait:
	case SYS_rt_sigsuspend:
		return CALL_SIGNAL;
	case SYS_fcntl:
		return arguments[FCNTL_COMMAND] == F_SETLKW || arguments[FCNTL_COMMAND] == F_OFD_SETLKW
		               ? CALL_LOCK
		               : CALL_OTHER;
	case SYS_flock:
	case SYS_semop:
	case SYS_semtimedop:
		return CALL_LOCK;
	case NO_SYSTEM_CALL: /* a page fault */
	case SYS_read:
	case SYS_readv:
	case SYS_pread64:
	case SYS_preadv:
	case SYS_write:
	case SYS_writev:
	case SYS_pwrite64:
	case SYS_pwritev:
	case SYS_recvfrom:
	case SYS_recvmsg:
	case SYS_recvmmsg:
	case SYS_sendto:
	case SYS_sendmsg:
	case SYS_sendmmsg:
	case SYS_sendfile:
	case SYS_splice:
	case SYS_copy_file_range:
	case SYS_connect:
	case SYS_openat:
	case SYS_close:
	case SYS_newfstatat:
	case SYS_statx:
	case SYS_getdents64:
	case SYS_ftruncate:
	case SYS_fallocate:
	case SYS_fsync:
	case SYS_fdatasync:
	case SYS_msync:
	case SYS_sync_file_range:
	case SYS_io_getevents:
	case SYS_io_uring_enter:
		return CALL_IO;
	default:
		return CALL_OTHER;
	}
}

/* A transfer that has begun returns its count so far. The last few fail, as all calls on sockets with a
 * timeout do. */
static bool is_cut_short_by_stop(long number, const uint64_t *arguments)
{
	switch (number) {
	case SYS_write:
		return arguments[WRITE_SIZE] > 1;
	case SYS_writev:
	case SYS_sendto:
	case SYS_sendmsg:
	case SYS_sendmmsg:
	case SYS_sendfile:
	case SYS_splice:
	case SYS_recvmmsg:
		return true;
	case SYS_recvfrom:
		return (arguments[RECVFROM_FLAGS] & MSG_WAITALL) || !HOST_RESTARTS_FAILED_CALLS;
	case SYS_recvmsg:
		return (arguments[RECVMSG_FLAGS] & MSG_WAITALL) || !HOST_RESTARTS_FAILED_CALLS;
	case SYS_epoll_pwait:
	case SYS_rt_sigtimedwait:
	case SYS_semop:
	case SYS_semtimedop:
	case SYS_io_getevents:
	case SYS_io_uring_enter:
		return !HOST_RESTARTS_FAILED_CALLS;
	default:
		return false;
	}
}

/* The line is "running", or "NUMBER ARGUMENT... SP PC", or outside a system call "-1 SP PC". */
bool thread_probe_place(int fd, struct blocked_place *place)
{
	char line[256], *at = line;
	uint64_t arguments[ARGUMENT_COUNT] = {0};
	if (!read_line(fd, line, sizeof(line)))
		return false;
	long number = strtol(at, &at, 10);
	for (size_t i = 0; number >= 0 && i < ARGUMENT_COUNT; i++)
		arguments[i] = strtoull(at, &at, 16);
	place->call = kind_of_call(number, arguments);
	place->is_cut_short_by_stop = is_cut_short_by_stop(number, arguments);
	place->argument = arguments[0];
	place->sp = strtoull(at, &at, 16);
	place->pc = strtoull(at, &at, 16);
	return place->sp && place->pc;
}

size_t thread_probe_copy(const struct thread_probe *probe, uint64_t address, void *target, size_t size)
{
	return proc_copy_memory(probe->tid, address, target, size);
}
