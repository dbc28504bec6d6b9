#include "agent/core/sampling/thread_timers.h"

#include <dirent.h>
#include <pthread.h>
#include <stdatomic.h>
#include <stdio.h>
#include <stdlib.h>
#include <sys/syscall.h>
#include <unistd.h>

#include "agent/core/sampling/sample_signal.h"
#include "common/base/clock.h"
#include "common/base/hash.h"
#include "common/base/text.h"
#include "common/control/message.h"

/* musl has this name, and glibc 2.36 does not. */
#ifndef sigev_notify_thread_id
#define sigev_notify_thread_id _sigev_un._tid
#endif

/* Shorter than any kernel's tick, so that a timer fires at each. */
#define EVERY_TICK (500 * MICROSECOND)

/* The kernel's numbers for the clocks of a thread that advance by ticks. */
enum tick_clock { ALL_TICKS = 4, USER_TICKS = 5 };

/* A timer's signal carries the address of its struct thread_timer, with a tag that tells it from the host's.
 */
enum { NO_TIMER = -1, BUCKETS = 1024, TAG_SHIFT = 56, TAG = 0x6a };

struct thread_timer {
	struct thread_timer *next;
	pid_t tid;
	int id;
	unsigned last_seen; /* the number of a refresh */
	/* These are for the thread's own signal handler. */
	_Atomic uint64_t all_time, user_time, unsampled_time;
};

static struct {
	timer_handler *_Atomic handler;
	atomic_uint running_handlers;
	uint64_t period;
	enum timer_scope scope;
	/* By thread id. A thread that has lost its place to another merely takes needless samples. */
	_Atomic pid_t signalled[BUCKETS];
	pthread_mutex_t lock; /* of the fields below */
	unsigned refreshes;
	size_t count; /* of the timers that are set */
	/* An entry is freed only once its thread has ended, since a signal may be pending until then. */
	struct thread_timer *buckets[BUCKETS];
} timers = {.lock = PTHREAD_MUTEX_INITIALIZER};

/* A `tid` of 0 is the calling thread. */
static clockid_t clock_of(pid_t tid, enum tick_clock clock)
{
	enum { CLOCK_TYPE_BITS = 3 };
	return (clockid_t)(~(unsigned)tid << CLOCK_TYPE_BITS | clock);
}

void thread_timers_note_signalled(void)
{
	pid_t tid = (pid_t)syscall(SYS_gettid);
	timers.signalled[tid % BUCKETS] = tid;
}

static bool counts_user_time(pid_t tid)
{
	return timers.scope == TIMERS_FOR_ALL ||
	       (timers.scope == TIMERS_UNTIL_SIGNALLED && timers.signalled[tid % BUCKETS] != tid);
}

static struct timer_tick count_ticks(struct thread_timer *thread)
{
	/* Where the kernel measures both times exactly, neither is 0, and the tick's place is not known. */
	enum { NEARLY_ALL = 8 };
	uint64_t user = clock_read(clock_of(0, USER_TICKS)) - thread->user_time;
	uint64_t all = clock_read(clock_of(0, ALL_TICKS)) - thread->all_time;
	thread->user_time += user;
	thread->all_time += all;
	bool in_kernel = user * NEARLY_ALL < all;
	if (in_kernel || counts_user_time(thread->tid))
		thread->unsampled_time += all;
	uint64_t weight = thread->unsampled_time - thread->unsampled_time % timers.period;
	thread->unsampled_time -= weight;
	return (struct timer_tick){weight, in_kernel};
}

static bool on_timer(const siginfo_t *info, const ucontext_t *context)
{
	uintptr_t address = (uintptr_t)info->si_value.sival_ptr ^ (uintptr_t)TAG << TAG_SHIFT;
	if (address >> TAG_SHIFT)
		return false;
	timers.running_handlers++;
	timer_handler *handler = timers.handler;
	struct timer_tick tick =
		handler ? count_ticks((struct thread_timer *)address) : (struct timer_tick){0};
	if (tick.weight)
		handler(context, tick);
	timers.running_handlers--;
	return true;
}

/* By system call, since libc's timers are in another library before glibc 2.34. */
static void set_timer(struct thread_timer *thread)
{
	struct sigevent event = {.sigev_value.sival_ptr =
	                                 (void *)((uintptr_t)thread | (uintptr_t)TAG << TAG_SHIFT),
	                         .sigev_signo = SAMPLE_SIGNAL,
	                         .sigev_notify = SIGEV_THREAD_ID,
	                         .sigev_notify_thread_id = thread->tid};
	struct itimerspec times = {clock_timespec(EVERY_TICK), clock_timespec(EVERY_TICK)};
	atomic_compare_exchange_strong(&timers.signalled[thread->tid % BUCKETS], &(pid_t){thread->tid}, 0);
	thread->user_time = clock_read(clock_of(thread->tid, USER_TICKS));
	thread->all_time = clock_read(clock_of(thread->tid, ALL_TICKS));
	thread->unsampled_time = hash_word(clock_now()) % timers.period;
	if (syscall(SYS_timer_create, clock_of(thread->tid, ALL_TICKS), &event, &thread->id))
		return;
	syscall(SYS_timer_settime, thread->id, 0, &times, NULL);
	timers.count++;
}

static void delete_timer(struct thread_timer *thread)
{
	if (thread->id == NO_TIMER)
		return;
	syscall(SYS_timer_delete, thread->id);
	thread->id = NO_TIMER;
	timers.count--;
}

static void note_thread(pid_t tid)
{
	pthread_mutex_lock(&timers.lock);
	struct thread_timer **bucket = &timers.buckets[tid % BUCKETS], *thread = *bucket;
	while (thread && thread->tid != tid)
		thread = thread->next;
	if (!thread && (thread = malloc(sizeof(*thread)))) {
		*thread = (struct thread_timer){*bucket, tid, NO_TIMER};
		*bucket = thread;
	}
	if (thread)
		thread->last_seen = timers.refreshes;
	if (thread && thread->id == NO_TIMER && timers.handler)
		set_timer(thread);
	pthread_mutex_unlock(&timers.lock);
}

void thread_timers_add_self(void)
{
	if (timers.handler)
		note_thread((pid_t)syscall(SYS_gettid));
}

/* A listing can miss a thread while others end, so the kernel is asked about each that it lacks. */
static void drop_ended_threads(struct thread_timer **link, bool deletes_all)
{
	while (*link) {
		struct thread_timer *thread = *link;
		if (deletes_all)
			delete_timer(thread);
		if (thread->last_seen == timers.refreshes || !syscall(SYS_tgkill, getpid(), thread->tid, 0)) {
			link = &thread->next;
			continue;
		}
		delete_timer(thread);
		*link = thread->next;
		free(thread);
	}
}

/* With `deletes_all`, the other threads lose their timers too. A new thread waits for one bucket at most. */
static void sweep(bool deletes_all)
{
	for (size_t i = 0; i < BUCKETS; i++) {
		pthread_mutex_lock(&timers.lock);
		drop_ended_threads(&timers.buckets[i], deletes_all);
		pthread_mutex_unlock(&timers.lock);
	}
}

/* /proc may belong to an outer pid namespace. */
static bool proc_has_own_ids(void)
{
	char link[16] = "";
	return readlink("/proc/self", link, sizeof(link) - 1) > 0 && strtol(link, NULL, 10) == getpid();
}

static pid_t own_tid(pid_t listed_tid)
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

void thread_timers_refresh(void)
{
	pthread_mutex_lock(&timers.lock);
	timers.refreshes++;
	pthread_mutex_unlock(&timers.lock);
	bool has_own_ids = proc_has_own_ids();
	DIR *tasks = opendir("/proc/self/task");
	for (const struct dirent *entry; tasks && (entry = readdir(tasks));) {
		pid_t tid = (pid_t)strtol(entry->d_name, NULL, 10);
		if (tid)
			note_thread(has_own_ids ? tid : own_tid(tid));
	}
	if (tasks)
		closedir(tasks);
	sweep(false);
}

void thread_timers_renew(void)
{
	sweep(true);
	thread_timers_refresh();
}

bool thread_timers_start(uint64_t period, enum timer_scope scope, timer_handler *handler)
{
	if (!sample_signal_claim(SOURCE_TIMER, on_timer))
		return false;
	timers.period = period;
	timers.scope = scope;
	timers.handler = handler;
	thread_timers_refresh();
	if (!timers.count)
		thread_timers_stop();
	return thread_timers_are_running();
}

bool thread_timers_are_running(void)
{
	return timers.handler;
}

bool thread_timers_stop(void)
{
	if (atomic_exchange(&timers.handler, NULL))
		sweep(true);
	for (uint64_t deadline = clock_now() + SECOND; timers.running_handlers && clock_nap_until(deadline);)
		continue;
	return !timers.running_handlers;
}

/* Another thread may have held the lock, amid a change of the table. */
void thread_timers_forget(void)
{
	if (timers.period)
		timers = (typeof(timers)){.lock = PTHREAD_MUTEX_INITIALIZER};
}
