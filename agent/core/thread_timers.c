#include "agent/core/thread_timers.h"

#include <dirent.h>
#include <errno.h>
#include <signal.h>
#include <stdatomic.h>
#include <stdio.h>
#include <stdlib.h>
#include <sys/syscall.h>
#include <unistd.h>

#include "common/base/buffer.h"
#include "common/base/clock.h"
#include "common/base/hash.h"
#include "common/base/text.h"

/* musl has this name, and glibc 2.36 does not. */
#ifndef sigev_notify_thread_id
#define sigev_notify_thread_id _sigev_un._tid
#endif

/* The JDK's libraries claim a signal near SIGRTMAX as they load, and most others count up from SIGRTMIN. */
enum { SIGNALS_LEFT_AT_TOP = 6, NO_TIMER = -1 };

struct thread_timer {
	int32_t listed_tid; /* as /proc shows it */
	int id;
	bool is_alive;
};

static struct {
	timer_handler *_Atomic handler;
	atomic_uint running_handlers;
	uint64_t period;
	int signal;
	struct buffer threads; /* by listed_tid */
} timers;

static void on_signal(int number, siginfo_t *info, void *context)
{
	int host_errno = errno;
	timers.running_handlers++;
	timer_handler *handler = timers.handler;
	if (handler && info->si_code == SI_TIMER)
		handler(context, timers.period * (1 + info->si_overrun));
	timers.running_handlers--;
	errno = host_errno;
}

static bool has_action(int number, void *handler)
{
	struct sigaction action;
	return number && !sigaction(number, NULL, &action) && (void *)action.sa_sigaction == handler;
}

/* The handler stays for good, since a timer's last signal may still be on its way. */
static int claim_signal(void)
{
	struct sigaction action = {.sa_sigaction = on_signal,
	                           .sa_flags = SA_SIGINFO | SA_RESTART | SA_ONSTACK};
	sigfillset(&action.sa_mask);
	sigdelset(&action.sa_mask, SIGSEGV); /* a handler may catch its own faults */
	for (int number = SIGRTMAX - SIGNALS_LEFT_AT_TOP; number > SIGRTMIN; number--)
		if (has_action(number, SIG_DFL) && !sigaction(number, &action, NULL))
			return number;
	return 0;
}

/* /proc may belong to an outer pid namespace. */
static pid_t own_tid(int32_t listed_tid)
{
	char text[256];
	snprintf(text, sizeof(text), "/proc/self/task/%d/status", listed_tid);
	FILE *status = fopen(text, "re");
	pid_t tid = listed_tid;
	if (!status)
		return tid;
	while (fgets(text, sizeof(text), status))
		if (text_after(text, "NSpid:\t"))
			tid = (pid_t)strtol(strrchr(text, '\t'), NULL, 10);
	fclose(status);
	return tid;
}

/* By system call, since libc's timers are in another library before glibc 2.34. */
static int create_timer(pid_t tid)
{
	enum { CLOCK_TYPE_BITS = 3, THREAD_SCHEDULER_CLOCK = 6 };
	clockid_t clock = (clockid_t)(~(unsigned)tid << CLOCK_TYPE_BITS | THREAD_SCHEDULER_CLOCK);
	struct sigevent event = {
		.sigev_signo = timers.signal, .sigev_notify = SIGEV_THREAD_ID, .sigev_notify_thread_id = tid};
	/* With a random phase, a thread that runs for less than a period has its fair chance of a sample. */
	struct itimerspec times = {clock_timespec(timers.period),
	                           clock_timespec(1 + hash_word(clock_now()) % timers.period)};
	int id;
	if (syscall(SYS_timer_create, clock, &event, &id))
		return NO_TIMER;
	syscall(SYS_timer_settime, id, 0, &times, NULL);
	return id;
}

static int compare_tids(const void *left, const void *right)
{
	return ((const struct thread_timer *)left)->listed_tid -
	       ((const struct thread_timer *)right)->listed_tid;
}

static void note_thread(int32_t listed_tid, size_t sorted_count)
{
	struct thread_timer key = {listed_tid};
	struct thread_timer *thread =
		sorted_count ? bsearch(&key, timers.threads.data, sorted_count, sizeof(key), compare_tids)
			     : NULL;
	if (!thread && (thread = (struct thread_timer *)buffer_extend(&timers.threads, sizeof(key))))
		*thread = (struct thread_timer){listed_tid, create_timer(own_tid(listed_tid))};
	if (thread)
		thread->is_alive = true;
}

/* Keeps the timers of the threads that were noted since the last call. */
static void sweep(void)
{
	struct thread_timer *threads = BUFFER_ITEMS(timers.threads, struct thread_timer);
	size_t kept = 0;
	for (size_t i = 0; i < BUFFER_COUNT(timers.threads, struct thread_timer); i++) {
		if (threads[i].is_alive)
			threads[kept++] = (struct thread_timer){threads[i].listed_tid, threads[i].id};
		else if (threads[i].id != NO_TIMER)
			syscall(SYS_timer_delete, threads[i].id);
	}
	timers.threads.size = kept * sizeof(*threads);
	if (kept)
		qsort(threads, kept, sizeof(*threads), compare_tids);
}

void thread_timers_refresh(void)
{
	if (!has_action(timers.signal, on_signal)) {
		sweep();
		timers.signal = claim_signal();
	}
	DIR *tasks = timers.signal ? opendir("/proc/self/task") : NULL;
	if (!tasks)
		return;
	size_t sorted_count = BUFFER_COUNT(timers.threads, struct thread_timer);
	for (const struct dirent *entry; (entry = readdir(tasks));)
		if (*entry->d_name != '.')
			note_thread((int32_t)strtol(entry->d_name, NULL, 10), sorted_count);
	closedir(tasks);
	sweep();
}

bool thread_timers_start(uint64_t period, timer_handler *handler)
{
	timers.period = period;
	timers.handler = handler;
	thread_timers_refresh();
	for (size_t i = 0; i < BUFFER_COUNT(timers.threads, struct thread_timer); i++)
		if (BUFFER_ITEMS(timers.threads, struct thread_timer)[i].id != NO_TIMER)
			return true;
	thread_timers_stop();
	return false;
}

bool thread_timers_are_running(void)
{
	return timers.handler;
}

bool thread_timers_stop(void)
{
	timers.handler = NULL;
	sweep();
	buffer_free(&timers.threads);
	for (uint64_t deadline = clock_now() + SECOND; timers.running_handlers && clock_nap_until(deadline);)
		continue;
	return !timers.running_handlers;
}

void thread_timers_forget(void)
{
	timers.handler = NULL;
	timers.running_handlers = 0;
	/* The control thread may have been amid a reallocation. */
	timers.threads = (struct buffer){0};
}
