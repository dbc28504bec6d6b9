#include "convert/record/sample/fine_sampling.h"

#include <sys/resource.h>

#include "common/base/clock.h"
#include "convert/record/event.h"

#define FINE_PERIOD (300 * MICROSECOND)
/* How long a period that was drawn at random stays in force. */
#define DRAW_TIME (10 * MILLISECOND)

/* Times in ordinary periods, and young threads' share of recent time in percent. */
enum { YOUNG_AGE = 20, RECENT_TIME = 100, FIRST_TIME_TO_START = 6, SHARE_TO_START = 10, SHARE_TO_GO_ON = 5 };
enum { LEAST_POOL_SIZE = 32, MOST_DESCRIPTORS = 1 << 15 };

struct fine_root {
	struct thread_events events;
	uint64_t drawn_until; /* 0 while it has FINE_PERIOD */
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

static void want(struct fine_sampling *fine, int32_t tid)
{
	if (!int_map_get(&fine->covered, tid))
		vector_push(&fine->wanted, tid);
}

void fine_sampling_note_run(struct fine_sampling *fine, int32_t tid, uint64_t age, uint64_t length)
{
	fine->all_time += length;
	if (age < fine->ordinary_period)
		fine->first_time += MIN(length, fine->ordinary_period - age);
	if (age < YOUNG_AGE * fine->ordinary_period) {
		fine->young_time += length;
		want(fine, tid);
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
		want(fine, *tid);
}

void fine_sampling_note_fork(struct fine_sampling *fine, int32_t parent, int32_t child, uint64_t time)
{
	uint64_t since = int_map_get(&fine->covered, parent);
	struct fine_root *root = int_map_get_pointer(&fine->roots, parent);
	int_map_set(&fine->covered, child, since < time ? since : 0);
	want(fine, parent);
	if (root && time > root->drawn_until) {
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

static void cover(struct fine_sampling *fine, int32_t tid, const struct rings *rings)
{
	if (int_map_get(&fine->covered, tid) || int_map_get(&fine->roots, tid) ||
	    fine->spare_descriptors < rings->count)
		return;
	struct thread_events events = {0};
	thread_events_open(&events, &fine->attr, tid, rings);
	if (!events.count)
		return;
	fine->spare_descriptors -= events.count;
	int_map_set(&fine->covered, tid, clock_now());
	int_map_set_pointer(&fine->roots, tid,
	                    xmemdup(&(struct fine_root){events}, sizeof(struct fine_root)));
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
	vector_each (tid, &fine->wanted)
		cover(fine, *tid, rings);
	fine->wanted.count = 0;
	int_map_each (struct fine_root, root, &fine->roots) {
		if (root->drawn_until && clock_now() > root->drawn_until + DRAW_TIME) {
			thread_events_set_period(&root->events, FINE_PERIOD);
			root->drawn_until = 0;
		}
	}
}

/* Closing an event also ends it for every thread that has inherited it. */
void fine_sampling_stop(struct fine_sampling *fine)
{
	int_map_each (struct fine_root, root, &fine->roots) {
		fine->spare_descriptors += root->events.count;
		thread_events_close(&root->events);
	}
	int_map_free_pointers(&fine->roots, free);
	int_map_free(&fine->covered);
	id_list_free(&fine->wanted);
	fine->is_on = false;
}
