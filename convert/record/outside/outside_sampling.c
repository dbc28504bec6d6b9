#include "convert/record/outside/outside_sampling.h"

#include <poll.h>
#include <signal.h>
#include <stdatomic.h>
#include <sys/signalfd.h>
#include <sys/socket.h>
#include <unistd.h>

#include "common/base/hash.h"
#include "convert/record/outside/thread_stop.h"

/* A thread that takes longer to stop is waiting for a processor, and is served when it has one. */
#define USUAL_STOP (500 * MICROSECOND)
/* If we wake later than this, we have waited for some thread to give its processor up. */
#define LONGEST_WAKING (100 * MICROSECOND)
#define LONGEST_STOP SECOND
#define INTERVAL_WITHOUT_SAMPLES (100 * MILLISECOND)

/* In CPU time for each period. If looking for running threads takes longer, the interval grows to match. */
#define LOOKING_TIME (100 * MICROSECOND)

/* All work may take one part in so many of a processor. */
enum { WORKING_SHARE = 4, SMOOTHING = 8 };

/* 0 if the thread has ended. */
static uint64_t turns_of(const struct outside_thread *thread)
{
	struct thread_counters counters;
	return thread_probe_count(&thread->probe, &counters) ? counters.turns : 0;
}

/* The thread is stopped meanwhile. */
static void hold_sample(void *context, const struct thread_stop *stop)
{
	struct outside_sampling *sampling = context;
	uint64_t sp = stop->registers[SAMPLE_REGISTER_SP];
	struct outside_thread *thread = int_map_get_pointer(&sampling->threads.by_tid, stop->thread.tid);
	if (thread && sampling->questions >= 0)
		thread->turns_at_stop = turns_of(thread);
	uint64_t weight =
		thread && !stop->was_waiting
			? outside_thread_take_weight(thread, sample_is_at_system_call(stop->registers),
	                                             sampling->interval)
			: 0;
	if (!weight)
		return;
	sampling->held = thread;
	stack_reader_hold(&sampling->reader, &stop->thread,
	                  sample_channel_stack_size(&sampling->channel, sp));
	sampling->held->thread_pointer = stop->thread.thread_pointer;
	sampling->sample = (struct timer_sample){sampling->reader.time, weight, thread->own_tid};
	memcpy(sampling->sample.registers, stop->registers, sizeof(stop->registers));
}

static void complete_sample(struct outside_sampling *sampling)
{
	struct timer_sample *sample = &sampling->sample;
	struct outside_thread *thread = sampling->held;
	if (!thread)
		return;
	sampling->held = NULL;
	memcpy(sample->thread_name, thread->name, sizeof(sample->thread_name));
	stack_reader_journal(&sampling->reader, thread);
	outside_files_flush(&sampling->reader.files);
	sample_channel_add(&sampling->channel, sample, sampling->reader.stack, sampling->reader.stack_size);
}

/* False if no thread has stopped in time. */
static bool serve_stop(struct outside_sampling *sampling, uint64_t timeout)
{
	int32_t tid = sampling->awaited_stops ? thread_stop_serve(timeout, hold_sample, sampling) : 0;
	struct outside_thread *thread = int_map_get_pointer(&sampling->threads.by_tid, tid);
	if (thread)
		thread->is_asked_to_stop = false;
	sampling->awaited_stops -= tid != 0;
	complete_sample(sampling);
	return tid;
}

static void serve_late_stops(struct outside_sampling *sampling, uint64_t timeout)
{
	while (serve_stop(sampling, timeout))
		;
}

static void sample_thread(struct outside_sampling *sampling, struct outside_thread *thread,
                          enum stop_method method)
{
	if (!sample_channel_has_room(&sampling->channel))
		return;
	if (method == STOP_IN_USER_CODE) {
		thread_stop_in_user_code(thread->probe.tid, USUAL_STOP, hold_sample, sampling);
		complete_sample(sampling);
	} else if (thread_stop_request(thread->probe.tid)) {
		thread->is_asked_to_stop = true;
		sampling->awaited_stops++;
		serve_stop(sampling, USUAL_STOP);
	}
	serve_late_stops(sampling, 0);
}

static uint64_t own_cpu_time(void)
{
	return clock_read(CLOCK_PROCESS_CPUTIME_ID);
}

/* Each thread is stopped right after the look at it, so that it has had no time to begin a long wait. */
static void sample_threads(struct outside_sampling *sampling, uint64_t due)
{
	uint64_t start = own_cpu_time(), working = 0, now = clock_now();
	uint64_t preempted_at = now - due < LONGEST_WAKING ? due : 0;
	int_map_each (struct outside_thread, thread, &sampling->threads.by_tid) {
		enum stop_method method =
			busy_threads_look(&sampling->threads, thread, sampling->interval, preempted_at);
		if (method == STOP_NOT)
			continue;
		uint64_t sample_start = clock_now();
		sample_thread(sampling, thread, method);
		working += clock_now() - sample_start;
	}
	uint64_t all = own_cpu_time() - start, looking = all - MIN(all, working);
	uint64_t affordable = MAX(looking * sampling->period / LOOKING_TIME, all * WORKING_SHARE);
	affordable = MIN(MAX(affordable, sampling->period), 2 * sampling->interval);
	sampling->interval = (sampling->interval * (SMOOTHING - 1) + affordable) / SMOOTHING;
}

/* To /proc, our own stop looks like a page fault, or like a wait in the system call that has just ended. */
static bool is_held_up_by_us(const struct outside_thread *thread)
{
	return thread->is_asked_to_stop ||
	       (thread->turns_at_stop && thread->turns_at_stop == turns_of(thread));
}

/* The recorder checks that the thread has not run before the answer, so that is sent once its stack is held.
 */
static void answer_questions(struct outside_sampling *sampling)
{
	struct blocked_packet packet;
	ssize_t size = recv(sampling->questions, &packet, sizeof(packet), MSG_DONTWAIT);
	if (size < (ssize_t)sizeof(packet.number)) {
		close_indirect(&sampling->questions);
		sampling->questions = -1;
		return;
	}
	struct outside_thread *held = NULL;
	for (size_t i = 0; i < (size - sizeof(packet.number)) / sizeof(*packet.questions); i++) {
		struct blocked_question *question = &packet.questions[i];
		if (held)
			stack_reader_journal(&sampling->reader, held);
		struct outside_thread *thread = busy_threads_find_own(&sampling->threads, question->tid);
		held = question->pc ? thread : NULL;
		if (!thread)
			continue;
		struct stopped_thread blocked = stack_reader_find_thread(&sampling->reader, thread);
		registers_set(&blocked.registers, REGISTER_PC, question->pc);
		registers_set(&blocked.registers, REGISTER_SP, question->sp);
		if (held)
			stack_reader_hold(&sampling->reader, &blocked, SAMPLE_STACK_LIMIT);
		else
			stack_reader_peek(&sampling->reader, &blocked);
		question->state = held && is_held_up_by_us(thread) ? BLOCKED_BY_SAMPLING
		                                                   : stack_reader_state(&sampling->reader);
	}
	send(sampling->questions, &packet, size, MSG_DONTWAIT | MSG_NOSIGNAL);
	if (held)
		stack_reader_journal(&sampling->reader, held);
}

static int open_stop_signals(void)
{
	sigset_t children;
	sigemptyset(&children);
	sigaddset(&children, SIGCHLD);
	sigprocmask(SIG_BLOCK, &children, NULL);
	return signalfd(-1, &children, SFD_NONBLOCK | SFD_CLOEXEC);
}

/* False if the recorder has hung up. */
static bool serve_until(struct outside_sampling *sampling, uint64_t deadline, int recorder, int stop_signals)
{
	enum { RECORDER, STOPS, QUESTIONS, WATCHED_COUNT };
	uint64_t now = clock_now();
	do {
		struct pollfd watched[WATCHED_COUNT] = {
			{recorder, POLLIN}, {stop_signals, POLLIN}, {sampling->questions, POLLIN}};
		struct timespec left = clock_timespec(deadline - MIN(deadline, now));
		struct signalfd_siginfo signal;
		ppoll(watched, WATCHED_COUNT, &left, NULL);
		if (watched[RECORDER].revents)
			return false;
		if (watched[STOPS].revents && read(stop_signals, &signal, sizeof(signal)) > 0)
			serve_late_stops(sampling, 0);
		if (watched[QUESTIONS].revents)
			answer_questions(sampling);
	} while ((now = clock_now()) < deadline);
	return true;
}

/* See struct spools. */
static void forget_if_asked(struct outside_sampling *sampling)
{
	struct spools *spools = sampling->channel.spools;
	if (!spools || !atomic_exchange(&spools->is_to_forget, false))
		return;
	outside_files_forget_methods(&sampling->reader.files);
	shared_frames_forget(&sampling->reader.shared_frames);
	spools->forgot_at = clock_now();
}

/* The looks come at random times, so that they cannot keep step with the program. */
void outside_sampling_run(struct outside_sampling *sampling, int recorder)
{
	AUTO_CLOSE int stop_signals = open_stop_signals();
	thread_probes_wake_promptly();
	sampling->interval = sampling->period ?: INTERVAL_WITHOUT_SAMPLES;
	for (uint64_t next = clock_now(); serve_until(sampling, next, recorder, stop_signals) &&
	                                  busy_threads_update(&sampling->threads);) {
		if (sampling->period)
			sample_threads(sampling, next);
		if (!stack_reader_update(&sampling->reader, &sampling->threads))
			break;
		forget_if_asked(sampling);
		uint64_t now = clock_now();
		next = MAX(next, now - sampling->interval / 2) + sampling->interval / 2 +
		       hash_word(now) % sampling->interval;
	}
	serve_late_stops(sampling, LONGEST_STOP);
}
