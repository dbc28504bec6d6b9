#include "convert/record/sample/fine_sampling.h"

#include <sys/resource.h>

#include "common/base/clock.h"
#include "convert/record/event.h"

#define FINE_PERIOD (300 * MICROSECOND)
/* How long a period that was drawn at random stays in force. */
#define DRAW_TIME (10 * MILLISECOND)

/* Times in ordinary periods, and young threads' share of recent time in percent. */
enum { NEW_AGE = 4, YOUNG_AGE = 20, RECENT_TIME = 100, FIRST_TIME_TO_START = 6 };
enum { SHARE_TO_START = 10, SHARE_TO_GO_ON = 5 };
enum { LEAST_POOL_SIZE = 32, MOST_DESCRIPTORS = 1 << 15, MEDIUM_SAMPLES_PER_PERIOD = 5 };

/* Why a thread gets the event. A young thread that is no longer new does with a medium period. */
enum need { NEED_NONE, NEED_AS_YOUNG, NEED_AS_NEW, NEED_AS_PARENT };

/* A thread that has events of its own. Its heirs are the threads that have inherited them. */
struct fine_root {
	struct thread_events events;
	int32_t tid;
	enum need need;
	uint64_t since;
	uint64_t allowance;   /* how much longer it and its heirs may run, unless new heirs add to that */
	bool is_spent;        /* so its events are closed after this pass */
	uint64_t drawn_until; /* 0 while it has its first period */
};

void fine_sampling_init(struct fine_sampling *fine, const struct perf_event_attr *ordinary)
{
	struct rlimit open_files;
	getrlimit(RLIMIT_NOFILE, &open_files);
	*fine = (struct fine_sampling){*ordinary, event_period(ordinary), .next_pause = SECOND / 4,
	                               .spare_descriptors = MIN(open_files.rlim_cur / 8, MOST_DESCRIPTORS)};
	fine->attr.freq = false;
	fine->attr.sample_period = FINE_PERIOD;
	if (fine->ordinary_period < 3 * FINE_PERIOD)
		fine->spare_descriptors = 0;
}

/* New threads inherit a random period, or those that do the same work would all be sampled at the same few
 * points. The thread that starts them gets it too, yet its samples go on stating the first. So the rate is
 * right on average, and is put back once that thread starts no more. */
static uint64_t draw_period(void)
{
	enum { LEAST_RATE_PERCENT = 65, MOST_RATE_PERCENT = 135 };
	uint64_t percent =
		LEAST_RATE_PERCENT + hash_word(clock_now()) % (MOST_RATE_PERCENT - LEAST_RATE_PERCENT + 1);
	return FINE_PERIOD * 100 / percent;
}

static enum need need_at(const struct fine_sampling *fine, uint64_t age)
{
	return age < NEW_AGE * fine->ordinary_period     ? NEED_AS_NEW
	       : age < YOUNG_AGE * fine->ordinary_period ? NEED_AS_YOUNG
	                                                 : NEED_NONE;
}

static void want(struct fine_sampling *fine, int32_t tid, enum need need)
{
	const struct fine_root *root = int_map_get_pointer(&fine->covered, tid);
	if ((!root || root->is_spent) && need > int_map_get(&fine->wanted, tid))
		int_map_set(&fine->wanted, tid, need);
}

static void charge_root(const struct fine_sampling *fine, int32_t tid, enum need need, uint64_t length)
{
	struct fine_root *root = int_map_get_pointer(&fine->covered, tid);
	if (!root)
		return;
	if (need == NEED_AS_NEW && tid != root->tid)
		root->allowance = MIN(root->allowance + length * 100 / SHARE_TO_GO_ON,
		                      YOUNG_AGE * fine->ordinary_period);
	else
		root->allowance -= MIN(length, root->allowance);
	root->is_spent |= !root->allowance && need < MIN(root->need, NEED_AS_NEW);
}

void fine_sampling_note_run(struct fine_sampling *fine, int32_t tid, uint64_t age, uint64_t length)
{
	enum need need = need_at(fine, age);
	charge_root(fine, tid, need, length);
	fine->all_time += length;
	if (age < fine->ordinary_period)
		fine->first_time += MIN(length, fine->ordinary_period - age);
	if (need) {
		fine->young_time += length;
		want(fine, tid, need);
	}
	if (fine->all_time > RECENT_TIME * fine->ordinary_period) {
		fine->all_time /= 2;
		fine->young_time /= 2;
		fine->first_time /= 2;
	}
}

void fine_sampling_note_threads(struct fine_sampling *fine, const struct id_list *threads)
{
	if (threads->count < LEAST_POOL_SIZE)
		return;
	fine->first_time += FIRST_TIME_TO_START * fine->ordinary_period;
	vector_each (tid, threads)
		want(fine, *tid, NEED_AS_NEW);
}

void fine_sampling_note_fork(struct fine_sampling *fine, int32_t parent, int32_t child, uint64_t time)
{
	struct fine_root *inherited = int_map_get_pointer(&fine->covered, parent);
	struct fine_root *root = int_map_get_pointer(&fine->roots, parent);
	int_map_set_pointer(&fine->covered, child, inherited && inherited->since < time ? inherited : NULL);
	if (inherited && inherited->need == NEED_AS_YOUNG)
		inherited->is_spent = true;
	else if (inherited)
		inherited->allowance = YOUNG_AGE * fine->ordinary_period;
	want(fine, parent, NEED_AS_PARENT);
	if (root && !root->is_spent && time > root->drawn_until) {
		thread_events_set_period(&root->events, draw_period());
		root->drawn_until = clock_now() + DRAW_TIME;
	}
}

/* The thread's events stay open, since the threads that it started have inherited them. */
void fine_sampling_note_exit(struct fine_sampling *fine, int32_t tid)
{
	int_map_set(&fine->covered, tid, 0);
}

void fine_sampling_note_loss(struct fine_sampling *fine)
{
	if (!fine->is_on || clock_now() < fine->paused_until)
		return;
	fine->paused_until = clock_now() + fine->next_pause;
	fine->next_pause = MIN(2 * fine->next_pause, 60 * SECOND);
}

static void cover(struct fine_sampling *fine, int32_t tid, enum need need, const struct rings *rings)
{
	if (int_map_get(&fine->covered, tid) || int_map_get(&fine->roots, tid) ||
	    fine->spare_descriptors < rings->count)
		return;
	struct thread_events events = {0};
	struct perf_event_attr attr = fine->attr;
	if (need == NEED_AS_YOUNG)
		attr.sample_period = MAX(fine->ordinary_period / MEDIUM_SAMPLES_PER_PERIOD, FINE_PERIOD);
	thread_events_open(&events, &attr, tid, rings);
	if (!events.count)
		return;
	fine->spare_descriptors -= events.count;
	uint64_t allowance = need == NEED_AS_PARENT ? YOUNG_AGE * fine->ordinary_period : 0;
	struct fine_root *root =
		xmemdup(&(struct fine_root){events, tid, need, clock_now(), allowance}, sizeof(*root));
	int_map_set_pointer(&fine->covered, tid, root);
	int_map_set_pointer(&fine->roots, tid, root);
}

/* Closing an event also ends it for every thread that has inherited it. */
static void close_root(struct fine_sampling *fine, struct fine_root *root)
{
	fine->spare_descriptors += root->events.count;
	thread_events_close(&root->events);
}

/* An heir that is still young gets events of its own when it next runs. */
static void close_spent_roots(struct fine_sampling *fine)
{
	CLEANUP(id_list_free) struct id_list spent = {0};
	int_map_each (struct fine_root, root, &fine->roots)
		if (root->is_spent)
			vector_push(&spent, root->tid);
	if (!spent.count)
		return;
	CLEANUP(int_map_free) struct int_map covered = fine->covered;
	fine->covered = (struct int_map){0};
	for (size_t i = 0; i < covered.capacity; i++) {
		const struct fine_root *root = (const void *)(uintptr_t)covered.entries[i].value;
		if (root && !root->is_spent)
			int_map_set_pointer(&fine->covered, covered.entries[i].key, root);
	}
	vector_each (tid, &spent) {
		AUTO_FREE struct fine_root *root = int_map_get_pointer(&fine->roots, *tid);
		close_root(fine, root);
		int_map_set(&fine->roots, *tid, 0);
	}
}

static bool is_needed(const struct fine_sampling *fine)
{
	if (fine->is_on)
		return 100 * fine->young_time >= SHARE_TO_GO_ON * fine->all_time;
	return fine->spare_descriptors && fine->first_time >= FIRST_TIME_TO_START * fine->ordinary_period &&
	       100 * fine->young_time >= SHARE_TO_START * fine->all_time;
}

void fine_sampling_update(struct fine_sampling *fine, const struct rings *rings)
{
	if (!is_needed(fine) || clock_now() < fine->paused_until) {
		fine_sampling_stop(fine);
		return;
	}
	fine->is_on = true;
	close_spent_roots(fine);
	for (size_t i = 0; i < fine->wanted.capacity; i++) {
		struct int_map_entry wanted = fine->wanted.entries[i];
		if (wanted.value)
			cover(fine, (int32_t)wanted.key, wanted.value, rings);
	}
	int_map_free(&fine->wanted);
	int_map_each (struct fine_root, root, &fine->roots) {
		if (root->drawn_until && clock_now() > root->drawn_until + DRAW_TIME) {
			thread_events_set_period(&root->events, FINE_PERIOD);
			root->drawn_until = 0;
		}
	}
}

void fine_sampling_stop(struct fine_sampling *fine)
{
	int_map_each (struct fine_root, root, &fine->roots)
		close_root(fine, root);
	int_map_free_pointers(&fine->roots, free);
	int_map_free(&fine->covered);
	int_map_free(&fine->wanted);
	fine->is_on = false;
}
