#include "agent/v8/isolates.h"

#include <pthread.h>
#include <stdatomic.h>
#include <stdlib.h>

#include "agent/core/writer.h"
#include "agent/v8/recorder.h"
#include "agent/v8/unlisted.h"
#include "common/base/clock.h"

#define COMPLIANCE_TIMEOUT (5 * SECOND)

struct known_isolate {
	struct known_isolate *next;
	void *isolate;
	void *waker; /* a thread-safe function of Node-API's */
	atomic_uint applied_order;
};

static pthread_mutex_t lock = PTHREAD_MUTEX_INITIALIZER;
static struct known_isolate *known;
static const struct v8_host *_Atomic host;
/* Twice the number of orders so far, plus one if the last was to follow. */
static atomic_uint order;

static void on_event(const struct v8_event *event)
{
	record_v8_event(host, event);
}

static void follow(void *isolate)
{
	if (host->use_detailed_positions)
		host->use_detailed_positions(isolate);
	uint64_t first_index = writer_next_index();
	host->set_event_handler(isolate, V8_EVENTS_WITH_EXISTING_CODE, on_event);
	record_unlisted_code(host, isolate, first_index);
}

static struct known_isolate *find(const void *isolate)
{
	pthread_mutex_lock(&lock);
	struct known_isolate *entry = known;
	while (entry && entry->isolate != isolate)
		entry = entry->next;
	pthread_mutex_unlock(&lock);
	return entry;
}

/* On the isolate's thread, which alone frees its entry. */
static void comply(void *isolate, void *unused)
{
	struct known_isolate *entry = find(isolate);
	unsigned latest = order;
	if (!entry || entry->applied_order == latest)
		return;
	if (latest & 1)
		follow(isolate);
	else if (entry->applied_order & 1)
		host->set_event_handler(isolate, 0, NULL);
	entry->applied_order = latest;
}

static void on_wake(void *environment, void *function, void *isolate, void *unused)
{
	if (environment)
		comply(isolate, NULL);
}

static void forget(void *entry)
{
	pthread_mutex_lock(&lock);
	struct known_isolate **link = &known;
	while (*link != entry)
		link = &(*link)->next;
	*link = (*link)->next;
	pthread_mutex_unlock(&lock);
	free(entry);
}

/* Node runs cleanup hooks newest first, so the entry is gone before its waker is. */
static bool make_wakeable(struct known_isolate *entry, void *environment)
{
	const struct node_api *api = &host->node;
	void *name;
	return api->is_complete && host->request_interrupt &&
	       !api->create_string(environment, "jitagent", SIZE_MAX, &name) &&
	       !api->create_waker(environment, NULL, NULL, name, 0, 1, NULL, NULL, entry->isolate, on_wake,
	                          &entry->waker) &&
	       !api->unref_waker(environment, entry->waker) &&
	       !api->add_cleanup_hook(environment, forget, entry);
}

void isolates_add_unmanaged(const struct v8_host *own_host, void *isolate)
{
	host = own_host;
	follow(isolate);
}

void isolates_add(const struct v8_host *own_host, void *environment)
{
	void *isolate = own_host->current_isolate();
	host = own_host;
	if (find(isolate))
		return;
	struct known_isolate *entry = calloc(1, sizeof(*entry));
	if (entry)
		entry->isolate = isolate;
	if (!entry || !make_wakeable(entry, environment)) {
		free(entry);
		follow(isolate);
		return;
	}
	pthread_mutex_lock(&lock);
	entry->next = known;
	known = entry;
	pthread_mutex_unlock(&lock);
	comply(isolate, NULL);
}

static bool all_have_complied(void)
{
	bool all = true;
	pthread_mutex_lock(&lock);
	for (const struct known_isolate *entry = known; entry; entry = entry->next)
		all &= entry->applied_order == order;
	pthread_mutex_unlock(&lock);
	return all;
}

void isolates_follow(bool wanted)
{
	pthread_mutex_lock(&lock);
	order = (order | 1) + 1 + wanted;
	for (const struct known_isolate *entry = known; entry; entry = entry->next) {
		host->request_interrupt(entry->isolate, comply, NULL);
		host->node.call_waker(entry->waker, NULL, 0);
	}
	pthread_mutex_unlock(&lock);
	uint64_t deadline = clock_now() + COMPLIANCE_TIMEOUT;
	while (wanted && !all_have_complied() && clock_nap_until(deadline))
		continue;
}
