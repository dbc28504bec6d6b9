#include "agent/core/sampling/chosen_threads.h"

#include <pthread.h>

enum { MOST_WAITING = 1024 };

static struct {
	pthread_mutex_t lock;
	sample_companion *companion;
	bool (*announce)(int32_t tid);
	bool is_recorded, has_handler;
	int32_t waiting[MOST_WAITING];
	size_t waiting_count;
} chosen = {PTHREAD_MUTEX_INITIALIZER};

void chosen_threads_init(sample_companion *companion, bool (*announce)(int32_t tid))
{
	chosen.companion = companion;
	chosen.announce = announce;
}

static void announce_waiting(void)
{
	for (; chosen.is_recorded && chosen.waiting_count; chosen.waiting_count--) {
		chosen.has_handler = chosen.has_handler || sampler_set_companion(chosen.companion);
		if (chosen.has_handler && !chosen.announce(chosen.waiting[chosen.waiting_count - 1]))
			return;
	}
}

void chosen_threads_add(int32_t tid)
{
	pthread_mutex_lock(&chosen.lock);
	if (chosen.waiting_count < MOST_WAITING)
		chosen.waiting[chosen.waiting_count++] = tid;
	announce_waiting();
	pthread_mutex_unlock(&chosen.lock);
}

void chosen_threads_set_recorded(bool is_recorded)
{
	if (!chosen.companion)
		return;
	pthread_mutex_lock(&chosen.lock);
	chosen.is_recorded = is_recorded;
	announce_waiting();
	pthread_mutex_unlock(&chosen.lock);
}
