#include "convert/record/outside/thread_stop.h"

#include <pthread.h>
#include <sys/ioctl.h>
#include <sys/ptrace.h>
#include <sys/uio.h>
#include <sys/wait.h>
#include <unistd.h>

#include "common/base/clock.h"
#include "common/control/message.h"
#include "convert/read/snapshot/live.h"
#include "convert/record/event.h"

/* The shortest that the kernel allows. */
#define ALARM_PERIOD (10 * MICROSECOND)

enum { PTRACE_EVENT_SHIFT = 8 };

/* Only a stopped thread can be detached from. But when the tracing thread ends, the kernel lets go of any. */
static void trace_in_own_thread(void *(*trace)(void *context), void *context)
{
	pthread_t tracer;
	if (!pthread_create(&tracer, NULL, trace, context))
		pthread_join(tracer, NULL);
}

struct rights_check {
	int32_t tid;
	struct error *error;
};

static void *try_to_seize(void *context)
{
	struct rights_check *check = context;
	if (ptrace(PTRACE_SEIZE, check->tid, NULL, NULL))
		check->error = live_explain_refusal(check->tid);
	return NULL;
}

struct error *thread_stop_check_rights(int32_t pid)
{
	struct rights_check check = {pid};
	trace_in_own_thread(try_to_seize, &check);
	return check.error;
}

/* WNOWAIT leaves a signal that has stopped the thread where it is, for the kernel to deliver if we die. */
static bool wait_for_change(idtype_t type, int32_t tid, uint64_t timeout, siginfo_t *info)
{
	sigset_t children;
	sigemptyset(&children);
	sigaddset(&children, SIGCHLD);
	for (uint64_t now = clock_now(), deadline = now + timeout;; now = clock_now()) {
		info->si_pid = 0;
		if (waitid(type, tid, info, WSTOPPED | WEXITED | WNOWAIT | WNOHANG | __WALL) ||
		    info->si_pid || now >= deadline)
			return info->si_pid;
		struct timespec left = clock_timespec(deadline - now);
		sigtimedwait(&children, NULL, &left);
	}
}

static void copy_sample_registers(const struct architecture *architecture, const uint64_t *status,
                                  uint64_t *registers)
{
	for (size_t i = 0; i < architecture->register_count; i++) {
		const struct register_description *known = &architecture->registers[i];
		uint64_t lower_bits = SAMPLE_REGISTER_MASK & ((1ULL << known->perf_bit) - 1);
		registers[__builtin_popcountll(lower_bits)] = status[known->status_index];
	}
}

/* The parent of a thread that has ended learns of that only once we have. */
static void handle_change(const siginfo_t *change, int own_signal, stop_handler *handle, void *context)
{
	const struct architecture *architecture = architecture_by_elf_machine(HOST_MACHINE);
	struct thread_stop stop = {{change->si_pid}};
	uint64_t status[STATUS_WORD_LIMIT];
	if (change->si_code != CLD_TRAPPED) {
		waitpid(change->si_pid, NULL, WNOHANG | __WALL);
		return;
	}
	if (!(change->si_status >> PTRACE_EVENT_SHIFT) && change->si_status != own_signal)
		stop.signal = change->si_status;
	if (live_read_registers(architecture, &stop.thread, status)) {
		copy_sample_registers(architecture, status, stop.registers);
		if (status_restart_failed_call(status))
			ptrace(PTRACE_SETREGSET, stop.thread.tid, (void *)NT_PRSTATUS,
			       &(struct iovec){status, architecture->status_words * sizeof(*status)});
		stop.was_waiting = status_restarts_call(status);
		handle(context, &stop);
	}
	ptrace(PTRACE_DETACH, stop.thread.tid, NULL, (void *)(uintptr_t)stop.signal);
}

bool thread_stop_request(int32_t tid)
{
	return !ptrace(PTRACE_SEIZE, tid, NULL, NULL) && !ptrace(PTRACE_INTERRUPT, tid, NULL, NULL);
}

int32_t thread_stop_serve(uint64_t timeout, stop_handler *handle, void *context)
{
	siginfo_t change;
	if (wait_for_change(P_ALL, 0, timeout, &change))
		handle_change(&change, 0, handle, context);
	return change.si_pid;
}

/* An event that signals the thread once, from user code. The signal is ignored by default, so it does no harm
 * if nobody traces the thread by then. */
static int open_alarm(int32_t tid)
{
	struct perf_event_attr attr = {.type = PERF_TYPE_SOFTWARE,
	                               .size = sizeof(attr),
	                               .config = PERF_COUNT_SW_CPU_CLOCK,
	                               .sample_period = ALARM_PERIOD,
	                               .disabled = true,
	                               .exclude_kernel = true};
	AUTO_CLOSE int alarm = perf_event_open(&attr, tid, -1);
	return alarm < 0 || !event_send_signals(alarm, tid) ? -1 : fd_take(&alarm);
}

struct alarmed_stop {
	int32_t tid;
	uint64_t timeout;
	stop_handler *handle;
	void *context;
	bool has_stopped;
};

static bool is_alarm(int32_t tid)
{
	siginfo_t signal;
	return !ptrace(PTRACE_GETSIGINFO, tid, NULL, &signal) && signal.si_signo == SAMPLE_SIGNAL &&
	       signal.si_code == POLL_HUP;
}

static void *stop_by_alarm(void *context)
{
	struct alarmed_stop *stop = context;
	siginfo_t change;
	AUTO_CLOSE int alarm = open_alarm(stop->tid);
	if (alarm < 0 || ptrace(PTRACE_SEIZE, stop->tid, NULL, NULL) ||
	    ioctl(alarm, PERF_EVENT_IOC_REFRESH, 1))
		return NULL;
	if (!wait_for_change(P_PID, stop->tid, stop->timeout, &change))
		ioctl(alarm, PERF_EVENT_IOC_DISABLE, 0);
	stop->has_stopped = wait_for_change(P_PID, stop->tid, 0, &change);
	if (stop->has_stopped)
		handle_change(&change, is_alarm(stop->tid) ? SAMPLE_SIGNAL : 0, stop->handle, stop->context);
	return NULL;
}

bool thread_stop_in_user_code(int32_t tid, uint64_t timeout, stop_handler *handle, void *context)
{
	struct alarmed_stop stop = {tid, timeout, handle, context};
	trace_in_own_thread(stop_by_alarm, &stop);
	return stop.has_stopped;
}
