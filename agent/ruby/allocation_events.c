#include "agent/ruby/allocation_events.h"

#include <fnmatch.h>
#include <pthread.h>

#include "agent/core/side_stacks/signals.h"
#include "agent/ruby/allocation_samples.h"
#include "agent/ruby/c_api.h"
#include "agent/ruby/tracked.h"
#include "common/base/alloc.h"
#include "common/base/clock.h"
#include "common/vm/cruby/cruby_threads.h"

#define REVIEW_PERIOD (100 * MILLISECOND)
/* From the allocation of a Ractor until the VM surely counts it. */
#define RACTOR_START_TIME (200 * MILLISECOND)

static const struct ruby_host *host;
static bool has_api;
static bool hooks_one_ractor;
/* If a Ractor starts while any hook for new objects is set: Ruby's bug 18464. */
static bool crashes_on_ractors;

/* The control thread must not touch a VM that is shutting down. */
static pthread_mutex_t exit_lock = PTHREAD_MUTEX_INITIALIZER;
static bool is_exiting;

static _Atomic uint32_t wanted_events, hooked_events;
static atomic_bool has_seen_ractors, has_told;

static uint64_t next_review; /* the control thread's */

/* These are used before 4.0 only, and so under the main Ractor's GVL. */
static uint64_t latest_ractor_time;
static size_t objects_seen;

static void on_event(ruby_value unused, const struct ruby_trace_argument *argument);
static void settle(void *unused);

static void set_hook(uint32_t events)
{
	if (hooked_events)
		ruby_api.remove_event_hook(on_event);
	if (events)
		ruby_api.add_event_hook2(on_event, events, 0,
		                         RUBY_HOOK_IS_SAFE | RUBY_HOOK_TAKES_RAW_ARGUMENT);
	hooked_events = events;
}

/* Another Ractor frees the main one's objects unseen, so none can be said to be alive. */
static void yield_to_ractors(void)
{
	has_seen_ractors = true;
	allocation_samples_allow_tracking(false);
	tracked_give_up();
	if (crashes_on_ractors)
		set_hook(0);
	if (!atomic_exchange(&has_told, true))
		allocation_tell(
			crashes_on_ractors
				? "this Ruby would crash if its objects were sampled while a Ractor runs, so they "
				  "are left out, and `live` starts anew afterwards; Ruby 4.0 can do it"
				: "before Ruby 4.0 only the main Ractor's objects are sampled, and `live` starts "
				  "anew once the other Ractors have ended");
}

static bool is_ractor(ruby_value object)
{
	const ruby_value *head = (const ruby_value *)object, true_value = 0x14;
	return (head[0] & CRUBY_TYPE_MASK) == CRUBY_DATA && head[1] &&
	       ruby_api.class_inherited_p(head[1], *ruby_api.ractor_class) == true_value;
}

static void watch_for_ractors(ruby_value object)
{
	objects_seen++;
	if (!is_ractor(object))
		return;
	latest_ractor_time = clock_now();
	yield_to_ractors();
}

/* Ruby skips the hook for objects that are freed within another's hook, so a new object also ends its slot's
 * last one. */
static void on_event(ruby_value unused, const struct ruby_trace_argument *argument)
{
	tracked_note_freed(argument->object);
	if (argument->event != RUBY_EVENT_NEW_OBJECT)
		return;
	if (hooks_one_ractor)
		watch_for_ractors(argument->object);
	if (wanted_events)
		allocation_samples_note_object(argument->object);
	else
		host->postpone(0, settle, NULL);
}

/* The number of Ractors, or 0 if the calling thread is not the main Ractor's. */
static uint32_t count_ractors_from_main(void)
{
	CLEANUP(ruby_view_close) struct ruby_view view;
	ruby_view_open(&view, host, signals_catch_faults(NULL));
	uint64_t thread = cruby_context_thread(&view.vm, ruby_context_at(&view, own_thread_pointer()));
	return cruby_thread_ractor(&view.vm, thread) == host->main_ractor
	               ? cruby_ractor_count(&view.vm, thread)
	               : 0;
}

/* Before 4.0, a Ractor that is collected switches the events off for all of them (Ruby's bug 19112), which
 * setting the hook again undoes. */
static bool has_missed_objects(bool has_ractors)
{
	enum { LARGEST_LAG = 8192 }; /* of the VM's count, which is of all Ractors */
	static size_t total_before;
	size_t total = ruby_api.gc_stat(ruby_symbol("total_allocated_objects"));
	size_t made = total - total_before, seen = objects_seen;
	total_before = total;
	objects_seen = 0;
	return seen ? !has_ractors && made > seen + LARGEST_LAG : made > 0;
}

/* A postponed job. */
static void settle(void *unused)
{
	uint32_t ractors = count_ractors_from_main(), events = wanted_events;
	if (!ractors)
		return;
	bool has_ractors =
		hooks_one_ractor && (ractors > 1 || clock_now() - latest_ractor_time < RACTOR_START_TIME);
	if (events && has_ractors)
		yield_to_ractors();
	if (has_ractors && crashes_on_ractors)
		return;
	bool may_be_off = has_seen_ractors && has_missed_objects(has_ractors);
	if (may_be_off)
		tracked_give_up();
	if (events != hooked_events || may_be_off)
		set_hook(events);
	if (!(events & RUBY_EVENT_FREED_OBJECT) || has_ractors)
		return;
	tracked_review(host);
	allocation_samples_allow_tracking(true);
}

/* A job waits for the thread that ran last, which may sleep for good, so it is asked for again and again. */
static void ask_to_settle(void)
{
	pthread_mutex_lock(&exit_lock);
	if (!is_exiting)
		host->postpone(0, settle, NULL);
	pthread_mutex_unlock(&exit_lock);
}

static const char *start(bool tracks_objects)
{
	if (!has_api || !host->knows_gvl)
		return "this Ruby's allocations cannot be sampled, since it is not built as its version is known to be";
	has_told = false;
	allocation_samples_start(host);
	wanted_events = RUBY_EVENT_NEW_OBJECT | (tracks_objects ? RUBY_EVENT_FREED_OBJECT : 0);
	ask_to_settle();
	return NULL;
}

static void tick(void)
{
	uint64_t now = clock_now();
	bool is_review_due = (wanted_events & RUBY_EVENT_FREED_OBJECT) && now >= next_review;
	if (is_review_due)
		next_review = now + REVIEW_PERIOD;
	if (is_review_due || has_seen_ractors || hooked_events != wanted_events)
		ask_to_settle();
}

/* The hook takes itself out at the next object. */
static void stop(void)
{
	wanted_events = 0;
	allocation_samples_stop();
	tracked_clear();
}

/* It runs after the program's own at_exit blocks. What is freed from here on was alive at the end. */
static void on_exit_of_program(ruby_value unused)
{
	pthread_mutex_lock(&exit_lock);
	is_exiting = true;
	pthread_mutex_unlock(&exit_lock);
	if (!wanted_events)
		return;
	settle(NULL);
	stop();
}

/* The interval is in bytes. A sample has two stacks, but its gaps are more even than a Poisson process's. */
const struct allocation_source ruby_allocations = {4 << 10, 256 << 20, start,
                                                   tick,    stop,      .share_of_rate = 0.4};

void allocation_events_init(const struct ruby_host *own_host)
{
	host = own_host;
	has_api = ruby_api_find();
	if (!has_api)
		return;
	hooks_one_ractor = host->vm.version->major < 4;
	crashes_on_ractors =
		!fnmatch("3.1.[0-3]", ruby_api.version, 0) || !fnmatch("3.2.[0-2]", ruby_api.version, 0);
	ruby_api.set_end_proc(on_exit_of_program, 0);
}

void allocation_events_note_fork(void)
{
	exit_lock = (pthread_mutex_t)PTHREAD_MUTEX_INITIALIZER;
	wanted_events = 0;
	allocation_samples_allow_tracking(false);
	tracked_note_fork();
}
