#include "convert/record/sample/waits/watched_thread.h"

#include <string.h>

/* Without switches, a thread is looked at for so many ticks after it last ran. */
enum { TICKS_UNTIL_QUIET = 12 };

void watched_thread_note_birth(struct watched_thread *thread, uint64_t time)
{
	wait_account_open(&thread->account, &(struct thread_news){time});
	thread->has_account = true;
	thread->switches = (struct switch_tally){SWITCH_PREEMPTED, time};
}

void watched_thread_note_switch(struct watched_thread *thread, const struct switch_event *event,
                                const struct tick *tick)
{
	struct switch_tally *tally = &thread->switches;
	uint64_t length = less(event->time, tally->latest);
	if (tally->state == SWITCH_EXIT || (tally->state == SWITCH_LOSS && event->kind != SWITCH_EXIT))
		return;
	if (!tally->first)
		tally->first = tally->state == SWITCH_PREEMPTED ? tally->latest : event->time;
	if (tally->state == SWITCH_IN)
		tally->cpu_time += length;
	if (event->kind == SWITCH_IN) {
		if (tally->blocks && tally->state == SWITCH_BLOCKED &&
		    length > longest_short_wait(tick->interval))
			tally->missed += length;
		tally->woke = tally->woke ?: event->time;
		tally->turns++;
	}
	tally->blocks += event->kind == SWITCH_BLOCKED;
	tally->state = event->kind;
	tally->latest = event->time;
}

static struct wait_sample *add_sample(const struct watched_thread *thread, uint64_t time, struct tick *tick)
{
	vector_push(&tick->samples, (struct wait_sample){thread->probe.pid, thread->probe.tid, time});
	struct wait_sample *sample = vector_last(&tick->samples);
	memcpy(sample->thread_name, thread->look.name, sizeof(sample->thread_name));
	return sample;
}

static void add_booked_waits(const struct watched_thread *thread, uint64_t time, struct tick *tick)
{
	vector_each (wait, &tick->booked) {
		struct wait_sample *sample = add_sample(thread, time, tick);
		sample->fields = wait->fields;
		sample->weight = wait->length;
	}
	tick->booked.count = 0;
}

static void add_stack(struct watched_thread *thread, struct tick *tick)
{
	struct look *look = &thread->look;
	struct wait_sample *sample = add_sample(thread, look->time, tick);
	sample->fields = (struct wait_fields){.slot = wait_account_take_stack(&thread->account, look->time),
	                                      WAIT_FIELDS_ARE_OF_STACK,
	                                      look->place.call};
	sample->place = look->place;
	sample->stack = look->stack;
	sample->stack_size = look->stack_size;
	look->stack = NULL;
	thread->wants_new_stack = false;
	if (thread->is_agent && look->place.call == CALL_POLL)
		thread->agents_stack = thread->account.lender = thread->account.stack;
	thread->may_get_global_lock = look->state == BLOCKED_WITH_SIDE_STACK && is_futex(look->place.call);
	if (look->state == BLOCKED_FOR_GLOBAL_LOCK)
		thread->account.stack.flags = WAIT_IS_FOR_GLOBAL_LOCK;
	if (look->state == BLOCKED_BY_SAMPLING)
		thread->account.stack.flags = WAIT_IS_FOR_PROCESSOR;
}

/* The news is that of the latest switch. The kernel's count of CPU time holds for it only if the thread has
 * not run since. */
static struct thread_news news_from_switches(const struct watched_thread *thread)
{
	const struct switch_tally *tally = &thread->switches;
	const struct look *look = &thread->look;
	struct thread_counters counted = thread->account.counters;
	struct thread_news news = {tally->latest, look->has_ended ? counted : look->counters,
	                           tally->blocks, tally->state == SWITCH_BLOCKED,
	                           tally->first,  true,
	                           tally->woke,   tally->missed};
	news.counters.turns = counted.turns + tally->turns;
	if (look->has_ended || tally->state == SWITCH_IN || tally->state == SWITCH_EXIT)
		news.counters.cpu_time = counted.cpu_time + tally->cpu_time;
	return news;
}

/* Until when it is known not to have run. */
static uint64_t unchanged_until(const struct watched_thread *thread, const struct tick *tick)
{
	return MAX(thread->looked_at,
	           tick->has_switches ? tick->previous : thread->process->clock_was_read_at);
}

static struct thread_news news_from_status(const struct watched_thread *thread, const struct tick *tick)
{
	const struct look *look = &thread->look, *last = &thread->last_status;
	struct thread_news news = {look->time, look->counters, .is_blocked = look->stack || look->is_blocked,
	                           .since = unchanged_until(thread, tick)};
	uint64_t turns = less(look->counters.turns, thread->account.counters.turns);
	bool is_in_new_wait = news.is_blocked && (turns || !thread->account.start);
	/* After a loss of switches there is no earlier status to count from. */
	news.blocks = MAX(tick->has_switches ? turns : less(look->blocks, last->blocks), is_in_new_wait);
	return news;
}

static struct switch_tally tally_from_status(const struct watched_thread *thread,
                                             const struct thread_news *news)
{
	enum switch_kind if_runnable = thread->look.is_running ? SWITCH_IN : SWITCH_PREEMPTED;
	return (struct switch_tally){news->is_blocked ? SWITCH_BLOCKED : if_runnable, news->time};
}

/* Without switches, a thread that is new in a known process has begun since the last tick. */
static void open_account(struct watched_thread *thread, struct tick *tick)
{
	struct thread_news news = news_from_status(thread, tick);
	uint64_t known_age = news.counters.cpu_time + news.counters.delay, gap = news.time - news.since;
	if (!tick->has_switches && !thread->process->is_new) {
		watched_thread_note_birth(thread, news.time - known_age -
		                                          (news.is_blocked ? less(gap, known_age) / 2 : 0));
		return;
	}
	wait_account_open(&thread->account, &news);
	thread->has_account = true;
	thread->last_status = thread->look;
	thread->switches = tally_from_status(thread, &news);
}

static void update_account(struct watched_thread *thread, struct tick *tick)
{
	struct switch_tally *tally = &thread->switches;
	struct look *look = &thread->look;
	if (!look->has_status && !tally->first)
		return;
	struct thread_news news = tally->first ? news_from_switches(thread) : news_from_status(thread, tick);
	bool is_quiet = !tick->has_switches && thread->quiet_ticks >= TICKS_UNTIL_QUIET;
	uint64_t interval =
		MAX(tick->interval, is_quiet ? watched_process_clock_interval(thread->process) : 0);
	news.gap = less(look->time, tick->previous);
	wait_account_update(&thread->account, &news, interval, &tick->booked);
	if (news.blocks > news.is_blocked && !thread->is_agent)
		tick->latest_unseen_wait = look->time;
	*tally = tally->first ? (struct switch_tally){tally->state, tally->latest}
	                      : tally_from_status(thread, &news);
}

/* Its samples must come before its exit record, after which readers forget it. */
static void close_account(struct watched_thread *thread, struct tick *tick)
{
	const struct look *look = &thread->look;
	uint64_t end = thread->switches.state == SWITCH_EXIT ? thread->switches.latest : look->time,
		 stamp = end;
	if (look->has_ended && !tick->has_switches)
		end -= (end - unchanged_until(thread, tick)) / 2;
	if (tick->has_switches && thread->switches.state == SWITCH_PREEMPTED)
		thread->account.preempted += end - thread->switches.latest;
	wait_account_close(&thread->account, end, &tick->booked);
	vector_push(&tick->booked, (struct booked_wait){{end, SLOT_NONE, WAIT_THREAD_HAS_ENDED}});
	add_booked_waits(thread, stamp - 1, tick);
}

bool watched_thread_settle(struct watched_thread *thread, struct tick *tick)
{
	struct look *look = &thread->look;
	bool has_exited = thread->switches.state == SWITCH_EXIT;
	bool has_run = thread->switches.first || look->has_status;
	if (!thread->has_account && !look->has_ended)
		open_account(thread, tick);
	thread->has_ended = has_exited || look->has_ended || tick->is_last;
	if (thread->has_account) {
		update_account(thread, tick);
		add_booked_waits(thread, (has_exited ? thread->switches.latest : look->time) - 1, tick);
	}
	if (has_run)
		thread->may_get_global_lock = false;
	if (look->stack && thread->account.start && !has_exited)
		add_stack(thread, tick);
	else if (wait_account_lacks_stack(&thread->account))
		thread->account.stack = thread->agents_stack;
	if (thread->has_account && thread->has_ended)
		close_account(thread, tick);
	free(look->stack);
	if (look->has_status)
		thread->last_status = *look;
	thread->looked_at = look->time;
	look->time = 0;
	thread->quiet_ticks = has_run ? 0 : thread->quiet_ticks + 1;
	bool is_running =
		tick->has_switches ? thread->switches.state == SWITCH_IN : thread->last_status.is_running;
	thread->process->is_active |= (has_run || is_running) && !thread->is_agent;
	bool lacks_stack = wait_account_lacks_stack(&thread->account) ||
	                   (thread->wants_new_stack && thread->account.start);
	bool is_recent = thread->quiet_ticks < TICKS_UNTIL_QUIET;
	return (is_running && (!tick->has_switches || thread->process->agent.is_open)) ||
	       (is_recent && (lacks_stack || !tick->has_switches));
}

void watched_thread_cut(struct watched_thread *thread, uint64_t now, struct tick *tick)
{
	wait_account_cut(&thread->account, now, &tick->booked);
	add_booked_waits(thread, now, tick);
}

void watched_thread_turn_to_global_lock(struct watched_thread *thread, uint64_t now, struct tick *tick)
{
	wait_account_cut(&thread->account, now - (now - MAX(tick->previous, thread->account.seen)) / 2,
	                 &tick->booked);
	add_booked_waits(thread, now, tick);
	thread->account.stack.flags = WAIT_IS_FOR_GLOBAL_LOCK;
	thread->may_get_global_lock = false;
}
